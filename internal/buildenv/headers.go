package buildenv

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"archc/compiler/mirror"
	"archc/internal/fetch"
	"archc/internal/files"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/policy"
	"archc/internal/process"
	"archc/internal/python"
	"archc/plugins/projects"
)

// torchIncludes has a header of each library that PyTorch's own headers include.
var torchIncludes = []string{"cublas_v2.h", "cusparse.h", "cusolverDn.h"}

// otherIncludes has one of each other library of the toolkit's that comes with PyTorch's wheels.
var otherIncludes = []string{"curand.h", "cufft.h", "nvrtc.h", "nvtx3"}

// findHeaders looks for the libraries' headers that the toolkit lacks, in the wheels that came with PyTorch. Those that
// a build for PyTorch cannot do without are fetched if need be.
func (b *Build) findHeaders(torch python.Torch) error {
	b.headers = nil
	if torch.CUDA == 0 || !b.Toolkit.Version.Matches(torch.CUDA) {
		return nil
	}
	isLacking := false
	for _, header := range slices.Concat(torchIncludes, otherIncludes) {
		if mirror.HasHeader(b.Toolkit, header) {
			continue
		}
		found, _ := fs.Glob(os.DirFS(torch.Site), "nvidia/*/include/"+header)
		if len(found) > 0 {
			b.headers = append(b.headers, filepath.Join(torch.Site, filepath.Dir(found[0])))
		} else if slices.Contains(torchIncludes, header) {
			isLacking = true
		}
	}
	b.headers = list.Distinct(b.headers)
	if isLacking && b.Purpose.ForTorch && files.IsDir(filepath.Join(torch.Site, "torch/include/ATen/cuda")) {
		return b.fetchHeaders()
	}
	return nil
}

// fetchHeaders fails only if it is interrupted, since many extensions include none of those headers.
func (b *Build) fetchHeaders() error {
	item := fetch.Item{Kind: fetch.Headers, CUDA: b.Toolkit.Version}
	for _, v := range fetch.Versions() { // the nearest that is known to be there
		if !fetch.IsTried(item.CUDA) && fetch.IsTried(v) && v.Matches(item.CUDA) && v > item.CUDA {
			item.CUDA = v
		}
	}
	f, isThere := item.Find()
	if !isThere && b.Policy.Toolkit != policy.ToolkitInstalled && slices.Contains(fetch.Versions(), item.CUDA) {
		var err error
		f, err = item.Get(process.Watch(), b.Log)
		if _, isInterrupt := process.InterruptIn(err); isInterrupt {
			return err
		}
		if isThere = err == nil; !isThere {
			b.Log.Warning(fix.Of(err))
		}
	}
	if isThere {
		b.headers = append(b.headers, f.Include())
	}
	return nil
}

// headersVariable returns the variable that shows the compilers those of CUDA's headers which they would not find.
func (b *Build) headersVariable(m mirror.Mirror, torch python.Torch) []projects.Variable {
	const name = "CPLUS_INCLUDE_PATH"
	var wanted []string
	if torch.MissesCUDAHeaders() {
		wanted = append(wanted, filepath.Dir(files.Real(filepath.Join(string(m), "include", "cuda_runtime.h"))))
	}
	dirs := filepath.SplitList(os.Getenv(name))
	wanted = list.Filter(append(wanted, b.headers...), func(dir string) bool {
		return dir != "/usr/include" && !slices.Contains(dirs, dir)
	})
	if len(wanted) == 0 {
		return nil
	}
	return []projects.Variable{{Name: name, Value: strings.Join(append(dirs, wanted...), ":")}}
}
