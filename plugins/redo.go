package plugins

// Redo is how to make a step build again what it takes for up to date. It removes only what the step can make again.
type Redo struct {
	Remove []string
	Before [][]string // commands
	Args   []string   // for the step itself
	Env    string     // NAME=value, for a step that a script runs

	IsDone        bool // the step already builds everything again
	TakesTargets  bool // what it then builds for one architecture follows the targets, by a variable that archc sets
	FollowsPolicy bool // it builds again by itself what the shim compiled under another policy, with few exceptions
}
