package doctor

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"archc/archdb"
	"archc/compiler/nvcc"
	"archc/internal/files"
	"archc/internal/list"
	"archc/internal/loader"
	"archc/internal/python"
	"archc/internal/verify"
)

// findCompilers looks for each where its user would.
func (e *examiner) findCompilers(process loader.Process) {
	e.m.Compilers = slices.Concat(e.findNVRTC(process), e.findPTXAS(), e.findNVVM())
}

// findNVRTC takes CuPy's if that is installed: from the environment, or else from the system.
func (e *examiner) findNVRTC(process loader.Process) []Compiler {
	c, major := Compiler{Tool: NVRTC}, 0
	if cupy := cmp.Or(e.installed("cupy"), e.installed("cupy-cuda*")); cupy != nil {
		c.User = cupy.Name
		_, _ = fmt.Sscanf(python.NormalName(cupy.Name), "cupy-cuda%2d", &major) // conda's has none in its name
	}
	found := slices.Clone(e.nvrtcs)
	if system := process.Find(fmt.Sprint("libnvrtc.so.", major)); system != nil {
		found = append(found, verify.NVRTC{Path: system.Real(), Version: archdb.VersionOf("nvrtc", filepath.Base(system.Real()))})
	}
	n, ok := list.Find(found, func(n verify.NVRTC) bool { return major == 0 || n.Version.Major() == major })
	if !ok {
		return nil
	}
	c.Path, c.Version = filepath.Dir(n.Path), n.Version // it has two libraries
	return []Compiler{c}
}

// findPTXAS finds Triton's own, of which it may have a second for Blackwell, or those that its variables name.
func (e *examiner) findPTXAS() []Compiler {
	const firstUsed, firstBlackwell = 70, 100
	triton := cmp.Or(e.installed("triton"), e.installed("pytorch-triton"), e.installed("triton-windows"))
	if triton == nil {
		return nil
	}
	find := func(name, variable string, others ...string) (Compiler, bool) {
		places := []string{os.Getenv(variable)}
		for _, folder := range []string{"backends/nvidia/bin", "third_party/cuda/bin"} {
			places = append(places, filepath.Join(triton.Site, "triton", folder, name), filepath.Join(triton.Site, "triton", folder, name+".exe"))
		}
		path, found := list.Find(append(places, others...), files.Exists)
		return Compiler{Tool: PTXAS, User: triton.Name, Path: path, Version: nvcc.ReadVersion(path), From: firstUsed, Variable: variable}, found
	}
	var condas []string
	if e.Python.Conda != "" {
		condas = []string{filepath.Join(e.Python.Conda, "bin", "ptxas")}
	}
	usual, found := find("ptxas", "TRITON_PTXAS_PATH", condas...)
	if !found {
		return nil
	}
	newer, hasNewer := find("ptxas-blackwell", "TRITON_PTXAS_BLACKWELL_PATH")
	if !hasNewer {
		return []Compiler{usual}
	}
	usual.To, newer.From = firstBlackwell-1, firstBlackwell
	return []Compiler{usual, newer}
}

// findNVVM finds Numba's toolkit. Only numba-cuda, and not the CUDA target that Numba itself has, looks into wheels.
func (e *examiner) findNVVM() []Compiler {
	plugIn := e.installed("numba-cuda")
	user := cmp.Or(plugIn, e.installed("numba"))
	if user == nil {
		return nil
	}
	var folders []string
	if prefix := e.Python.Conda; prefix != "" {
		folders = append(folders, filepath.Join(prefix, "lib"), filepath.Join(prefix, "nvvm/lib64"))
	}
	if plugIn != nil {
		folders = append(folders, filepath.Join(plugIn.Site, "nvidia/cuda_nvcc/nvvm/lib64"), filepath.Join(plugIn.Site, "nvidia/cu13/lib"))
	}
	own := len(folders)
	folders = append(folders, filepath.Join(cmp.Or(os.Getenv("CUDA_HOME"), os.Getenv("CUDA_PATH"), "/usr/local/cuda"), "nvvm/lib64"))
	for i, folder := range folders {
		if path, ok := list.Find(binariesIn(folder), func(path string) bool { return archdb.SharedLibraryNamed(path).Stem == "nvvm" }); ok {
			c := Compiler{Tool: NVVM, User: user.Name, Path: path, Version: nvcc.ReadVersion(path)}
			if i >= own {
				c.Variable = "CUDA_HOME"
			}
			return []Compiler{c}
		}
	}
	return nil
}
