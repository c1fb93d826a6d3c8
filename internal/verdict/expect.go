package verdict

import (
	"slices"
	"strings"

	"archc/internal/fatbin"
)

// Expected says that a kernel with Name in its name is there for Target.
type Expected struct{ Name, Target string }

// expected lists which of the expected kernels the file has for the target.
func (j judge) expected() []Expected {
	var found []Expected
	missing, all := slices.Clone(j.Expect), j.units
	if len(j.libraries) > 0 && len(missing) > 0 {
		all = units(j.file.Containers)
	}
	for _, u := range all {
		if len(missing) == 0 {
			break
		}
		for _, kernel := range j.kernelsToExpect(u) {
			readable := fatbin.Demangle(kernel)
			missing = slices.DeleteFunc(missing, func(name string) bool {
				has := strings.Contains(kernel, name) || strings.Contains(readable, name)
				if has {
					found = append(found, Expected{name, j.target.String()})
				}
				return has
			})
		}
	}
	return found
}

// kernelsToExpect looks in the image that the driver would take. A container that does not run has a verdict of its
// own, so any of its images will do.
func (j judge) kernelsToExpect(u unit) []string {
	defer u.Forget()
	switch o, img := j.unit(u); {
	case o.runs():
		if contents, err := img.Contents(); err == nil {
			return contents.Names()
		}
	case !j.Library.Chooses:
		return u.Kernels()
	}
	return nil
}
