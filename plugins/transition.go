package plugins

// VariablesOf is AllVariables. No system's variables depend on the steps.
func VariablesOf([]Step) Variables { return AllVariables() }
