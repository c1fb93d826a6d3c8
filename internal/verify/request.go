package verify

import (
	"os"
	"slices"

	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/policy"
	"archc/internal/python"
	"archc/internal/record"
	"archc/internal/scan"
	"archc/internal/text"
	"archc/internal/ui"
)

// Request says what to scan.
type Request struct {
	Arguments []Argument
	Policy    *policy.Policy
	Guide     scan.Guide // may be nil

	Deep    bool // open every image, which may add warnings
	NameFew bool // name one kernel of each template, for a brief report
	NameAll bool // look up every kernel, for a comparison

	Maker     Maker
	Record    record.Lookup          // may be nil
	IsBuild   bool                   // `archc run` has just made the files
	Fetched   map[string]bool        // paths on disk that it did not make after all
	Torch     python.Torch           // for files that have none beside them
	Installed []*python.Distribution // beyond those that the scan meets
	NeedCUDA  []string               // distributions that have to hold device code, beyond those in the database

	pipe   *scan.Pipe
	images []scan.Image // that a scan has met
}

// Argument is something that has to hold device code.
type Argument struct {
	Name     string
	Paths    []string
	Optional bool // it need not hold any if another argument does
}

// Paths makes an argument of each path.
func Paths(paths ...string) []Argument {
	return list.Map(paths, func(path string) Argument { return Argument{Name: path, Paths: []string{path}} })
}

// NewRequest asks about some paths, and about all that an interpreter can load if one is named. It fails if they
// cannot be read at all.
func NewRequest(p *policy.Policy, paths []string, interpreter string) (Request, error) {
	req := Request{Arguments: Paths(paths...), Policy: p}
	if err := checkPaths(list.Filter(paths, func(path string) bool { return path != scan.PipePath })...); err != nil {
		return req, err
	}
	if err := req.readPipe(paths); err != nil || interpreter == "" {
		return req, err
	}
	env, err := python.Find(interpreter)
	if err != nil {
		return req, err
	}
	req.Torch = env.Torch()
	req.Installed = python.Installed(env.Sites...)
	req.Arguments = append(req.Arguments,
		Argument{Name: env.Interpreter, Paths: loadable(env.Sites, env, req.Installed)})
	return req, nil
}

// UseRecord gives the request a record that `archc run` saved, and does nothing for an empty path. The paths that the
// request names are then its user's own. What a Python can load is judged package by package, as `doctor` does.
func (r *Request) UseRecord(path string) (err error) {
	if path == "" {
		return nil
	}
	if r.Maker == AnyMaker && len(r.Installed) == 0 {
		r.Maker = ThisUser
	}
	r.Record, err = record.Load(path)
	return err
}

// readPipe takes in the standard input, if one of the paths stands for it.
func (r *Request) readPipe(paths []string) (err error) {
	if !slices.Contains(paths, scan.PipePath) {
		return nil
	}
	advice := fix.Advise("pipe a file into it, as in `docker save IMAGE | archc verify -`")
	if ui.IsTerminal(os.Stdin) {
		return advice.Errorf("%s stands for the standard input, which is a terminal", scan.PipePath)
	}
	if r.pipe, err = scan.ReadPipe(os.Stdin); err != nil {
		return advice.Errorf("cannot read the standard input: %w", err)
	}
	return nil
}

func checkPaths(paths ...string) error {
	for _, path := range paths {
		if err := scan.Check(path); err != nil {
			advice := fix.Advise("name a file or folder that you can read")
			if info, _ := os.Stat(path); info != nil && info.Mode()&os.ModeNamedPipe != 0 {
				advice = fix.Advise("save it to a file; or pipe it into `archc verify -`")
			}
			return advice.Errorf("%s", text.Printable(err.Error()))
		}
	}
	return nil
}

// Importable lists what a Python can import. Of its sites it takes only the shared libraries and eggs, which is
// quicker.
func Importable(env *python.Env, installed []*python.Distribution) []string {
	return loadable(env.Importable(installed), env, installed)
}

// loadable adds to some paths in an environment's sites all that it can load from elsewhere.
func loadable(inSites []string, env *python.Env, installed []*python.Distribution) []string {
	paths := slices.Concat(inSites, env.Libraries(), python.Modules(env.JITFolders()...))
	for _, site := range env.Sites {
		paths = append(paths, python.Modules(python.Outside(site)...)...)
	}
	for _, d := range installed {
		paths = slices.Concat(paths, python.Modules(d.Editable...), d.Beside)
	}
	return paths
}
