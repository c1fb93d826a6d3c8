package plugins

// Variables name what a build system reads from the environment. archc gives each its value.
type Variables struct {
	Home      []string // the toolkit's folder
	ToolsHome []string // the toolkit's folder, for a tool that would write its libraries' paths into what it links
	Libraries []string // lists of folders in which a tool looks for libraries before the system's
	Compiler  []string // nvcc
	Jobs      []string // how many compiles to start at once
	Caches    []Cache
	NoBinary  []List // the distributions to build from source

	Spared []string // lists of architectures to leave unset, since they would replace the project's own
	Kept   []string // lists of architectures whose value a build folder keeps for later builds

	HostTools []string // variables that may name a cross compiler; archc only reads them
}

// Cache is a tool's cache of what it built, which would serve one policy's result to another.
type Cache struct {
	Name             string // the tool's name
	Variable, Option string // the variable and the option that name the cache's folder
	// Find returns the folder that the tool would use in the steps when Variable is not set, or "" if the user has
	// turned its cache off.
	Find  func([]Step) string
	Under string // the subfolder in which another cache may lie

	// Shared, Archives and Lasting are patterns of paths in the cache.
	Shared   []string // what is the same under every policy
	Archives []string // a file in each folder that holds one source archive, with what was built from it
	Lasting  []string // what environments may link to
}

// List is a variable that holds several names.
type List struct{ Variable, Separator string }

// AllVariables gathers the variables of every system.
func AllVariables() Variables {
	var all Variables
	for _, p := range table {
		v := p.variables
		all.Home = append(all.Home, v.Home...)
		all.ToolsHome = append(all.ToolsHome, v.ToolsHome...)
		all.Libraries = append(all.Libraries, v.Libraries...)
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
