package mirror

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"archc/archdb"
	"archc/compiler"
	"archc/compiler/nvcc"
	"archc/internal/files"
	"archc/internal/host"
	"archc/internal/list"
	"archc/internal/policy"
	"archc/internal/text"
)

// links maps each path in a mirror to where it leads.
type links map[string]string

// A prefix that the toolkit shares with other software lends the mirror only what is CUDA's: its python or
// gcc, first on PATH, would hide the user's own, and -isystem of /usr/include breaks #include_next.
var (
	tools = []string{
		"__nvcc_device_query", "bin2c", "compute-sanitizer", "crt", "cu++filt", "cuda-*", "cudafe++", "cuobjdump",
		"fatbinary", "ncu", "ncu-ui", "nsys", "nsys-ui", "nvdisasm", "nvlink", "nvprof", "nvprune", "ptxas", "tileiras",
	}
	headers = []string{
		"cu[^r]*.h", "curand*.h", "cu*.hpp", "fatbinary_section.h", "cub", "cuda", "cccl", "crt", "nv*", "npp*", "nccl*", "thrust", "cooperative_groups*", "mma.h",
		"builtin_types.h", "channel_descriptor.h", "common_functions.h", "device_*", "driver_*.h", "host_*.h", "library_types.h",
		"math_constants.h", "math_functions.h", "sm_*", "surface_*", "texture_*", "vector_*",
	}
	libraries  = []string{"libcu[bdflprs]*", "libnv*", "libnpp*", "libnccl*", "stubs"}
	everything = []string{"*"}
)

// add links the matching entries of dir under a folder of the mirror; the first to offer a name keeps it.
func (l links) add(under, dir string, patterns []string) {
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		name := filepath.Join(under, e.Name())
		matches := func(pattern string) bool { ok, _ := filepath.Match(pattern, e.Name()); return ok }
		if _, taken := l[name]; !taken && slices.ContainsFunc(patterns, matches) {
			l[name] = filepath.Join(dir, e.Name())
		}
	}
}

func (l links) link(name, target string) {
	if _, taken := l[name]; !taken && files.Exists(target) {
		l[name] = target
	}
}

// layout lists the links that present a toolkit as NVIDIA's installer would: bin, include, lib64 and nvvm.
func layout(t nvcc.Toolkit) links {
	root := rootOf(t)
	in := func(parts ...string) string { return filepath.Join(append([]string{root}, parts...)...) }
	target := in("targets", string(host.CPU())+"-linux")
	if host.CPU() == archdb.AArch64 && !files.Exists(target) {
		target = in("targets", "sbsa-linux")
	}
	l := links{}
	switch {
	case files.Exists(in("conda-meta")):
		// CUDA's own files are under targets; cuDNN's and NCCL's are with everything else.
		l.add("bin", in("bin"), tools)
		l.add("include", filepath.Join(target, "include"), everything)
		l.add("include", in("include"), everything)
		l.add("lib64", filepath.Join(target, "lib"), everything)
		l.add("lib64", in("lib"), everything)
		l.link("targets", in("targets"))
		l["lib"] = "lib64"
	case files.Exists(in("lib", "nvidia-cuda-toolkit")) || files.Exists(in("bin", "sh")) || files.Exists(in("bin", "python3")):
		l.add("bin", in("bin"), tools)
		l.add("bin", in("lib", "nvidia-cuda-toolkit", "bin"), tools)
		l.add("include", in("include"), headers)
		for _, dir := range []string{in("lib", string(host.CPU())+"-linux-gnu"), in("lib64"), in("lib")} {
			l.add("lib64", dir, libraries)
		}
		l.link("nvvm", in("lib", "cuda", "nvvm"))
		l.link("version.txt", in("lib", "cuda", "version.txt"))
		l["lib"] = "lib64"
	default:
		l.add("", root, everything)
		l.add("bin", in("bin"), everything)
		l.link("include", filepath.Join(target, "include"))
		l.link("lib64", filepath.Join(target, "lib"))
		if names := linkNames(t); names != nil {
			l.add("lib64", in("lib"), everything)
			maps.Copy(l, names)
			l["lib"] = "lib64"
		} else {
			l.link("lib64", in("lib"))
		}
	}
	l.link("nvvm", in("nvvm"))
	for _, own := range []string{"bin", shimPath, "bin/nvcc.profile", ownFolder, policy.PinsFile} {
		delete(l, own)
	}
	for _, name := range []string{"bin", "include"} {
		l[filepath.Join(toolsView, name)] = filepath.Join("..", name)
	}
	if libraries := l.libraries(root); libraries != "" {
		l[compiler.LibrariesLink] = libraries
	}
	return l
}

// libraries returns the folder in which a build without the mirror finds the toolkit's libraries, or "".
func (l links) libraries(root string) string {
	candidates := []string{filepath.Join(root, "lib64"), filepath.Join(root, "lib"), l["lib64"]}
	if runtime, isMerged := l["lib64/libcudart.so"]; isMerged {
		candidates = append(candidates, filepath.Dir(runtime))
	}
	folder, _ := list.Find(candidates, func(dir string) bool {
		found, _ := fs.Glob(os.DirFS(dir), "libcudart.so*")
		return len(found) > 0
	})
	return folder
}

var versioned = text.Pattern(`^(lib.+\.so)(\.\d+)+$`)

// linkNames returns the links that -lcudart and its like need, for a toolkit of wheels. A wheel cannot hold a link, so each
// library there has only its versioned name. It returns nil for any other toolkit.
func linkNames(t nvcc.Toolkit) (names links) {
	root := rootOf(t)
	lib := filepath.Join(root, "lib")
	if slices.ContainsFunc([]string{"lib64", "targets", "conda-meta", "bin/sh", "lib/libcudart.so"}, func(name string) bool { return files.Exists(filepath.Join(root, name)) }) {
		return nil
	}
	entries, _ := os.ReadDir(lib)
	for _, e := range entries {
		if m := versioned().FindStringSubmatch(e.Name()); m != nil && !files.Exists(filepath.Join(lib, m[1])) {
			if names == nil {
				names = links{}
			}
			names.link(filepath.Join("lib64", m[1]), filepath.Join(lib, e.Name()))
		}
	}
	return names
}

var hereLine = text.Pattern(`(?m)^#\$ _HERE_=(.*)$`)

// rootOf returns the folder above nvcc's. If that holds no headers, nvcc is a wrapper, and the one that it
// starts says where it lives.
func rootOf(t nvcc.Toolkit) string {
	root := filepath.Dir(filepath.Dir(t.NVCC))
	if !files.Exists(filepath.Join(root, "include", "cuda_runtime.h")) && !files.Exists(filepath.Join(root, "targets")) {
		if m := hereLine().FindStringSubmatch(t.Profile()); m != nil && filepath.IsAbs(m[1]) {
			root = filepath.Dir(m[1])
		}
	}
	return strings.TrimSuffix(root, "/lib/nvidia-cuda-toolkit")
}
