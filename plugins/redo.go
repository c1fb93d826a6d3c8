package plugins

// Redo is how to make a step build again what it takes for up to date. It removes only what the step can make again.
type Redo struct {
	Remove []string   // files to remove first
	Before [][]string // commands to run first; they start in archc's folder, so each names the step's
	Args   []string   // arguments to add to the step
	Env    string     // NAME=value, for a step that a script runs

	// IsDone says that the step already builds everything again.
	IsDone bool
	// TakesTargets says that the one architecture that the step then builds for follows the targets, by a variable
	// that archc sets.
	TakesTargets bool
	// FollowsPolicy says that the step builds again by itself what the shim compiled under another policy, with few
	// exceptions.
	FollowsPolicy bool
}

// RedoOf says how to make a step build some stale files again, if any system knows.
func RedoOf(s Step, stale []string) (Redo, bool) {
	for _, p := range table {
		if p.redo == nil {
			continue
		}
		if r, ok := p.redo(s, stale); ok {
			return r, true
		}
	}
	return Redo{}, false
}

// followsPolicyOrCleans is the Redo of a tool that reads the shim's dependency files, and so follows a changed policy
// by itself. Its command for cleaning is for the exceptions.
func followsPolicyOrCleans(clean ...string) Redo {
	return Redo{Before: [][]string{clean}, FollowsPolicy: true}
}

// Rebuild returns the command that builds a file again, or nil if no system knows it.
func Rebuild(file string) []string {
	for _, p := range table {
		if p.rebuild == nil {
			continue
		}
		if args := p.rebuild(file); len(args) > 0 {
			return args
		}
	}
	return nil
}
