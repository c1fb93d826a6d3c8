package build

// Variables name what a build system reads from the environment. archc gives each its value.
type Variables struct {
	Home      []string // the toolkit's folder
	ToolsHome []string // the same, for a tool that would write the path of any library there into what it links
	Compiler  []string // nvcc
	Jobs      []string // how many compiles to start at once
	Caches    []Cache
	NoBinary  []List // the distributions to build from source

	Spared []string // lists of architectures to leave unset, since they would replace the project's own
	Kept   []string // lists of architectures whose value a build folder keeps for later builds

	HostTools []string // those that may name a cross compiler; archc only reads them
}

// Cache is a tool's cache of what it built, which would serve one policy's result to another.
type Cache struct {
	Variable  string
	Name      string // its usual folder in the user's cache
	Downloads string // a subfolder that all policies can share
}

// List is a variable that holds several names.
type List struct{ Variable, Separator string }
