// Package plugins is the table of build systems, and asks them all.
package plugins

// systems has a row for each build system. Where two could answer, the earlier does.
var systems = []System{
	pipSystem,
	uvSystem,
	pybuildSystem,
	setuptoolsSystem,
	cargoSystem,
	cmakeSystem,
	mesonSystem,
	ninjaSystem,
	autotoolsSystem,
	makeSystem,
}

func recognise(c Command) (Step, bool) {
	for _, s := range systems {
		if step, ok := s.Recognise(c); ok {
			return step, true
		}
	}
	return Step{}, false
}

// VariablesOf names every system's variables for a build that has these steps.
func VariablesOf(steps []Step) Variables {
	var all Variables
	for _, s := range systems {
		v := s.Variables(steps)
		all.Home = append(all.Home, v.Home...)
		all.ToolsHome = append(all.ToolsHome, v.ToolsHome...)
		all.Compiler = append(all.Compiler, v.Compiler...)
		all.Jobs = append(all.Jobs, v.Jobs...)
		all.Caches = append(all.Caches, v.Caches...)
		all.NoBinary = append(all.NoBinary, v.NoBinary...)
		all.Spared = append(all.Spared, v.Spared...)
		all.Kept = append(all.Kept, v.Kept...)
		all.HostTools = append(all.HostTools, v.HostTools...)
	}
	return all
}

// Folders reads what any system keeps in each of the folders.
func Folders(dirs ...string) []Folder {
	var all []Folder
	for _, dir := range dirs {
		for _, s := range systems {
			if f, ok := s.Folder(dir); ok {
				all = append(all, f)
			}
		}
	}
	return all
}

// RedoOf says how to make a step build some stale files again, if any system knows.
func RedoOf(step Step, stale []string) (Redo, bool) {
	for _, s := range systems {
		if r, ok := s.Redo(step, stale); ok {
			return r, true
		}
	}
	return Redo{}, false
}

// Rebuild returns the command that builds a file again, if any system knows it.
func Rebuild(file string) []string {
	for _, s := range systems {
		if command := s.Rebuild(file); command != nil {
			return command
		}
	}
	return nil
}
