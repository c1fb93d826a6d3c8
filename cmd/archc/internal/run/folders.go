package run

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"

	"archc/archdb/files"
	"archc/archdb/policy"
	"archc/archdb/text"
	"archc/cmd/archc/internal/report"
	"archc/cmd/archc/internal/setup"
	"archc/compiler"
	"archc/compiler/nvcc"
	"archc/plugins/cmake"
	"archc/plugins/home"
)

// memory is what the same command did when it last ran in the same folder. A script's second run compiles
// nothing, and nothing else would say where it builds.
type memory struct {
	Folders []string `json:"folders"`
	Outputs []string `json:"outputs"`
	path    string
}

func recall(dir string, command []string) memory {
	var m memory
	if cache, err := files.Cache("runs"); err == nil {
		m.path = filepath.Join(cache, files.Key(append([]string{dir}, command...)...)+".json")
		data, _ := files.ReadRegular(m.path, 1<<26)
		_ = json.Unmarshal(data, &m) // it is only a hint
	}
	return m
}

func (b *Build) remember(s *Summary) {
	m := b.memory
	if s.outputs != nil {
		m.Outputs = s.outputs
	}
	m.Folders = distinct(slices.DeleteFunc(append(m.Folders, b.workedIn()...), func(dir string) bool { return !files.IsDir(dir) }))
	if data, err := json.Marshal(m); err == nil && m.path != "" && len(m.Folders)+len(m.Outputs) > 0 {
		_ = files.Write(m.path, data, 0o644)
	}
}

// workedIn lists the build folders in which the shim ran.
func (b *Build) workedIn() []string {
	var folders []string
	for _, e := range b.events {
		if folder, ok := compiler.BuildFolder(e.Dir); ok {
			folders = append(folders, folder)
		}
	}
	return distinct(folders)
}

func distinct(items []string) []string { return slices.Compact(slices.Sorted(slices.Values(items))) }

// ownFolders lists the ninja and CMake folders that the command names.
func (b *Build) ownFolders() []string {
	var folders []string
	for _, s := range b.steps {
		if folder, ok := compiler.BuildFolder(s.Folder); ok && s.Folder != "" && (folder == s.Folder || !s.NoOutput) {
			folders = append(folders, folder)
		}
	}
	return folders
}

// folders lists all that the command is known to build in, with those of sub-builds and of Python's back ends.
func (b *Build) folders() []string {
	nested := b.ownFolders()
	folders := slices.Concat(nested, b.memory.Folders)
	for _, s := range b.steps {
		for _, project := range s.Local {
			nested = append(nested, filepath.Join(project, "build"), filepath.Join(project, "_skbuild"))
		}
	}
	for _, root := range nested {
		walk(root, func(path string) {
			if filepath.Base(path) == compiler.StampFile {
				folders = append(folders, filepath.Dir(path))
			}
		})
	}
	return distinct(folders)
}

// restamp makes those folders rebuild if the policy or the toolkit has changed.
func (b *Build) restamp(log report.Printer) error {
	for _, folder := range b.folders() {
		if err := b.setup.Restamp(folder); err != nil {
			return fmt.Errorf("cannot mark %s for a rebuild: %w\nfix: build as the user who owns it, or in a new folder", text.Printable(folder), err)
		}
		mirror, _ := home.Of(cmake.ReadCache(folder).Compiler())
		if pins, _ := mirror.Pins(); mirror != "" && pins[policy.KeyNVCC.Variable()] != "" && pins[policy.KeyNVCC.Variable()] != b.setup.Toolkit.NVCC {
			if first, err := nvcc.Ask(pins[policy.KeyNVCC.Variable()]); err == nil && !first.Version.Matches(b.setup.Toolkit.Version) {
				log.Message(fmt.Sprintf("warning: CMake found %s's libraries for %s, and goes on linking them with what %s compiles\nfix: configure a new folder",
					first, text.Printable(folder), b.setup.Toolkit))
			}
		}
	}
	return nil
}

// pinFolders lets later builds in a CMake folder, without archc run, keep this run's policy.
func (b *Build) pinFolders(env setup.Environment) {
	for _, folder := range append(b.ownFolders(), b.workedIn()...) {
		shim := cmake.ReadCache(folder).Compiler()
		if _, ok := home.Of(shim); ok {
			_ = compiler.PinFolder(folder, shim, env.Pins) // else they keep the policy that they had
		}
	}
}
