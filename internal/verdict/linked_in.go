package verdict

import (
	"slices"

	"archc/archdb"
	"archc/internal/fatbin"
	"archc/internal/list"
)

// sortOut splits a file's containers into its own, and those of each library in it that picks its code by the GPU.
func (j judge) sortOut() (own []*fatbin.Container, libraries [][]*fatbin.Container) {
	own = j.file.Containers
	if j.Library.Chooses {
		return nil, [][]*fatbin.Container{own}
	}
	if j.Library.Shipped || holdTheSame(own) {
		return own, nil
	}
	for _, library := range archdb.LinkedInLibraries() {
		if !j.file.HasConstant(library.Mark) {
			continue
		}
		if its := j.containersOf(library, own); len(its) > 0 {
			isIts := list.Set(its)
			own = list.Filter(own, func(c *fatbin.Container) bool { return !isIts[c] })
			libraries = append(libraries, its)
		}
	}
	return own, libraries
}

// holdTheSame reports whether some containers all have the same images, which those of such a library never do.
func holdTheSame(all []*fatbin.Container) bool {
	return list.Every(all, func(c *fatbin.Container) bool { return slices.Equal(c.Codes(), all[0].Codes()) })
}

// containersOf picks a statically linked library's containers. Many of its kernels have names that anybody's might
// have. But a linker keeps the members of an archive together, so in each section the library has all that lies between
// the first and the last container that is plainly its own. What this build compiled is never the library's.
func (j judge) containersOf(library archdb.LinkedIn, all []*fatbin.Container) (its []*fatbin.Container) {
	isPlainlyIts := func(c *fatbin.Container) bool {
		defer c.Forget()
		return slices.ContainsFunc(c.Kernels(), library.HasKernel)
	}
	all = list.Filter(all, func(c *fatbin.Container) bool { return !c.Relocatable && !c.DeviceLinked })
	for _, section := range list.Groups(all, func(c *fatbin.Container) string { return c.Section }) {
		if slices.Contains(library.Sections, section[0].Section) {
			its = append(its, section...)
			continue
		}
		first := slices.IndexFunc(section, isPlainlyIts)
		if first < 0 {
			continue
		}
		last := len(section) - 1
		for !isPlainlyIts(section[last]) {
			last--
		}
		isUnrecorded := func(c *fatbin.Container) bool { return j.entry(c).Source == "" }
		its = append(its, list.Filter(section[first:last+1], isUnrecorded)...)
	}
	return its
}

// addLibraries adds the parts of the libraries that pick their code. They do not make up for a file's own code, so
// they are left out where that all fails.
func (j judge) addLibraries(c *column) {
	if len(c.parts) > 0 && !slices.ContainsFunc(c.parts, part.runs) {
		return
	}
	for _, containers := range j.libraries {
		parts, unseen := j.chosen(containers)
		c.parts = append(c.parts, parts...)
		c.unseen += unseen
	}
}
