package verify

import (
	"slices"

	"archc/internal/fix"
	"archc/internal/policy"
	"archc/internal/python"
	"archc/internal/scan"
	"archc/internal/text"
)

// Argument is something that has to hold device code.
type Argument struct {
	Name     string
	Paths    []string
	Optional bool // unless another argument does
}

// Paths makes an argument of each path.
func Paths(paths ...string) []Argument {
	arguments := make([]Argument, len(paths))
	for i, path := range paths {
		arguments[i] = Argument{Name: path, Paths: []string{path}}
	}
	return arguments
}

// NewRequest asks about some paths, and about all that an interpreter can load if one is named. It fails if they
// cannot be read at all.
func NewRequest(p *policy.Policy, paths []string, interpreter string) (Request, error) {
	req := Request{Arguments: Paths(paths...), Policy: p}
	if err := checkPaths(paths...); err != nil || interpreter == "" {
		return req, err
	}
	env, err := python.Find(interpreter)
	if err != nil {
		return req, err
	}
	req.Torch, req.Installed = env.Torch(), python.Installed(env.Sites...)
	req.Arguments = append(req.Arguments, withSites(env.Sites, env, req.Installed))
	return req, nil
}

func checkPaths(paths ...string) error {
	for _, path := range paths {
		if err := scan.Check(path); err != nil {
			return fix.Advise("name a file or folder that you can read").Errorf("%s", text.Printable(err.Error()))
		}
	}
	return nil
}

// Importable is what a Python interpreter can import: of its sites, only the shared libraries and eggs, which is quicker.
func Importable(env *python.Env, installed []*python.Distribution) Argument {
	return withSites(env.Importable(installed), env, installed)
}

func withSites(sites []string, env *python.Env, installed []*python.Distribution) Argument {
	paths := slices.Concat(sites, env.Libraries(), python.Modules(env.JITFolders()...))
	for _, site := range env.Sites {
		paths = append(paths, python.Modules(python.Outside(site)...)...)
	}
	for _, d := range installed {
		paths = slices.Concat(paths, python.Modules(d.Editable...), d.Beside)
	}
	return Argument{Name: env.Interpreter, Paths: paths}
}
