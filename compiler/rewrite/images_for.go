package rewrite

import (
	"fmt"
	"io/fs"
	"path/filepath"

	"archc/archdb"
	"archc/compiler/nvcc"
	"archc/internal/policy"
)

// ImagesFor returns, in order, the images that a source would be planned to get if its build asked for some. It reports
// false where those alone do not tell, as for link-time optimisation.
func ImagesFor(asked []archdb.Code, source policy.Place, p *policy.Policy, toolkit nvcc.Toolkit) ([]archdb.Code, bool) {
	args := []string{"-x", "cu", "-c", source.Path}
	for _, code := range asked {
		if code.Kind == archdb.LTO {
			return nil, false
		}
		args = append(args, fmt.Sprintf("-gencode=arch=%s,code=%s", code.As(archdb.PTX), code))
	}
	if len(asked) == 0 { // it asked only for what archc gave it
		withoutOwn := *p
		withoutOwn.Prune = true
		p = &withoutOwn
	}
	line, err := nvcc.Parse(args, nvcc.World{
		Dir: filepath.Dir(source.Path), Getenv: func(string) string { return "" },
		ReadFile: func(string) ([]byte, error) { return nil, fs.ErrNotExist },
	})
	if err != nil {
		return nil, false
	}
	plan, err := Make(Input{Line: line, Policy: p, Toolkit: toolkit, Places: Places{source.Path: source}})
	if err != nil || len(plan.Choices) == 0 {
		return nil, false
	}
	var images []archdb.Code
	for _, c := range plan.Choices {
		if c.Action != Dropped {
			images = append(images, c.Code)
		}
	}
	return archdb.SortedCodes(images), true
}
