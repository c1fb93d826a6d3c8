package plugins

// This file is what a build system's plugin implements, with the helpers for reading a command.

// System is a build system. One build often runs several, as when pip calls CMake and that calls ninja, so every
// system is asked every question.
type System interface {
	// Recognise says what a command does and where its outputs will be, if the program is this system's. A command
	// that it does not understand stays a step that makes build.Anything.
	Recognise(Command) (Step, bool)
	// Variables names the system's variables for a build that has these steps.
	Variables([]Step) Variables
	// Folder reads what the system keeps in a folder, if anything.
	Folder(dir string) (Folder, bool)
	// Redo says how to make a step, perhaps another system's, build again some files that this system takes for up to date.
	Redo(s Step, stale []string) (Redo, bool)
	// Rebuild returns the command that builds a file again, if this system made it.
	Rebuild(file string) []string
}

// Defaults, when embedded, leaves a plugin only Recognise to write.
type Defaults struct{}

// Variables names none.
func (Defaults) Variables([]Step) Variables { return Variables{} }

// Folder knows none.
func (Defaults) Folder(string) (Folder, bool) { return Folder{}, false }

// Redo knows no way.
func (Defaults) Redo(Step, []string) (Redo, bool) { return Redo{}, false }

// Rebuild knows no way.
func (Defaults) Rebuild(string) []string { return nil }
