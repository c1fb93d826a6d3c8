package verify

import (
	"slices"

	"archc/internal/fatbin"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/policy"
	"archc/internal/python"
	"archc/internal/record"
	"archc/internal/scan"
	"archc/internal/text"
)

// Request says what to scan.
type Request struct {
	Arguments []Argument
	Policy    *policy.Policy
	Guide     scan.Guide // may be nil

	Deep     bool // search every section, and open every image
	NameFew  bool // name one kernel of each template, for a brief report
	NameAll  bool // look up every kernel, for a comparison
	ToRepair bool // open the PTX that a repair would assemble

	Builder   Builder
	Record    record.Lookup          // nil for AnyBuilder
	Fetched   map[string]bool        // paths on disk that ThisBuild did not make
	Torch     python.Torch           // for files that have none beside them
	Installed []*python.Distribution // beyond those that the scan meets
	NeedCUDA  []string               // distributions that have to hold device code, beyond those in the database
}

// Builder is what is known of who built the files.
type Builder int

// The builders.
const (
	AnyBuilder    Builder = iota // a file's package tells whether it is published
	MaybeThisUser                // as AnyBuilder, but the record may know a few of the files
	ThisUser                     // the record is of these files, and none of them is published
	ThisBuild                    // `archc run` has just made them
)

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
	if err := checkPaths(paths...); err != nil || interpreter == "" {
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

// UseRecord has the request take the files for its user's own, with a record that `archc run` saved. It does nothing
// for an empty path.
func (r *Request) UseRecord(path string) (err error) {
	if path != "" {
		r.Builder = ThisUser
		r.Record, err = record.Load(path)
	}
	return err
}

func (r Request) depth() fatbin.Depth {
	if r.Deep {
		return fatbin.Deep
	}
	return fatbin.Usual
}

func checkPaths(paths ...string) error {
	for _, path := range paths {
		if err := scan.Check(path); err != nil {
			return fix.Advise("name a file or folder that you can read").Errorf("%s", text.Printable(err.Error()))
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
