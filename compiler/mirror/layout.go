package mirror

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"archc/archdb"
	"archc/compiler/nvcc"
	"archc/internal/files"
	"archc/internal/host"
	"archc/internal/list"
	"archc/internal/policy"
	"archc/internal/text"
)

// links maps each path in a mirror to where it leads.
type links map[string]string

// A prefix that the toolkit shares with other software lends the mirror only the names that match these patterns. Its
// python or gcc, first on PATH, would hide the user's own, and -isystem of /usr/include breaks #include_next.
const (
	tools = `__nvcc_device_query bin2c compute-sanitizer crt cu++filt cuda-* cudafe++ cuobjdump fatbinary ncu ncu-ui
		nsys nsys-ui nvdisasm nvlink nvprof nvprune ptxas tileiras`
	headers = `cu[^r]*.h curand*.h cu*.hpp fatbinary_section.h cub cuda cccl crt nv* npp* nccl* thrust
		cooperative_groups* mma.h builtin_types.h channel_descriptor.h common_functions.h device_* driver_*.h host_*.h
		library_types.h math_constants.h math_functions.h sm_* surface_* texture_* vector_*`
	libraries  = "libcu[bdflprs]* libnv* libnpp* libnccl* stubs"
	everything = "*"
)

// addFrom links the entries of dir that match any of some patterns, under a folder of the mirror. The first folder to
// offer a name keeps it.
func (l links) addFrom(under, dir, patterns string) {
	entries, _ := os.ReadDir(dir)
	each := strings.Fields(patterns)
	for _, e := range entries {
		name := filepath.Join(under, e.Name())
		matches := func(pattern string) bool {
			ok, _ := filepath.Match(pattern, e.Name())
			return ok
		}
		if l[name] == "" && slices.ContainsFunc(each, matches) {
			l[name] = filepath.Join(dir, e.Name())
		}
	}
}

// add links one name, unless it is taken or its target is missing.
func (l links) add(name, target string) {
	if l[name] == "" && files.Exists(target) {
		l[name] = target
	}
}

// prefix is the folder that a toolkit is installed in.
type prefix string

func (p prefix) path(name string) string { return filepath.Join(string(p), name) }

func (p prefix) hasAny(names ...string) bool {
	return slices.ContainsFunc(list.Map(names, p.path), files.Exists)
}

// target is the folder with the headers and libraries for this machine's processor.
func (p prefix) target() prefix {
	name := "targets/" + string(host.CPU()) + "-linux"
	if host.CPU() == archdb.AArch64 && !p.hasAny(name) {
		name = "targets/sbsa-linux"
	}
	return prefix(p.path(name))
}

var hereLine = text.Pattern(`(?m)^#\$ _HERE_=(.*)$`)

// prefixOf returns the folder above nvcc's. If that folder holds no headers, nvcc is a wrapper, and the nvcc that it
// starts says where it lives.
func prefixOf(t nvcc.Toolkit) prefix {
	root := filepath.Dir(filepath.Dir(t.NVCC))
	if !prefix(root).hasAny(runtimeHeader, "targets") {
		if here := hereLine().FindStringSubmatch(t.Profile()); len(here) > 0 && filepath.IsAbs(here[1]) {
			root = filepath.Dir(here[1])
		}
	}
	return prefix(strings.TrimSuffix(root, "/lib/nvidia-cuda-toolkit"))
}

// layout lists the links that present a toolkit as NVIDIA's installer would: bin, include, lib64 and nvvm.
func layout(t nvcc.Toolkit) links {
	p := prefixOf(t)
	l := links{}
	switch {
	case p.hasAny("conda-meta"):
		l.addConda(p)
	case p.hasAny("lib/nvidia-cuda-toolkit", "bin/sh", "bin/python3"):
		l.addSystem(p)
	default:
		l.addStandalone(p)
	}
	l.add("nvvm", p.path("nvvm"))
	for _, own := range []string{"bin", shimPath, "bin/nvcc.profile", ownFolder, policy.PinsFile} {
		delete(l, own)
	}
	l[toolsView+"/bin"] = "../bin"
	l[toolsView+"/include"] = "../include"
	l.add(librariesLink, l.librariesFolder(p))
	return l
}

// addConda links a conda environment. CUDA's own files are under targets; cuDNN's and NCCL's are with everything else.
func (l links) addConda(p prefix) {
	l.addFrom("bin", p.path("bin"), tools)
	for _, from := range []prefix{p.target(), p} {
		l.addFrom("include", from.path("include"), everything)
		l.addFrom("lib64", from.path("lib"), everything)
	}
	l.add("targets", p.path("targets"))
	l["lib"] = "lib64"
}

// addSystem links a toolkit that lies among other software, as Debian's does in /usr.
func (l links) addSystem(p prefix) {
	l.addFrom("bin", p.path("bin"), tools)
	l.addFrom("bin", p.path("lib/nvidia-cuda-toolkit/bin"), tools)
	l.addFrom("include", p.path("include"), headers)
	for _, dir := range []string{"lib/" + string(host.CPU()) + "-linux-gnu", "lib64", "lib"} {
		l.addFrom("lib64", p.path(dir), libraries)
	}
	l.add("nvvm", p.path("lib/cuda/nvvm"))
	l.add("version.txt", p.path("lib/cuda/version.txt"))
	l["lib"] = "lib64"
}

// addStandalone links a toolkit that has a folder to itself, from NVIDIA's installer or wheels.
func (l links) addStandalone(p prefix) {
	l.addFrom("", string(p), everything)
	l.addFrom("bin", p.path("bin"), everything)
	l.add("include", p.target().path("include"))
	l.add("lib64", p.target().path("lib"))
	names := unversionedNames(p)
	if len(names) == 0 {
		l.add("lib64", p.path("lib"))
		return
	}
	l.addFrom("lib64", p.path("lib"), everything)
	maps.Copy(l, names)
	l["lib"] = "lib64"
}

// librariesFolder returns the folder in which a build without the mirror finds the toolkit's libraries, or "".
func (l links) librariesFolder(p prefix) string {
	candidates := []string{p.path("lib64"), p.path("lib"), l["lib64"]}
	if runtime, isMerged := l[runtimeLibrary]; isMerged {
		candidates = append(candidates, filepath.Dir(runtime))
	}
	folder, _ := list.Find(candidates, func(dir string) bool {
		found, _ := fs.Glob(os.DirFS(dir), "libcudart.so*")
		return len(found) > 0
	})
	return folder
}

// unversioned returns libcudart.so for libcudart.so.12, and "" for a name that is no versioned library's.
func unversioned(name string) string {
	n := archdb.ParseLibraryName(name)
	if n.Kind != archdb.SharedObject || n.Prefix == "" || len(n.Version) == 0 || n.Extra != "" {
		return ""
	}
	return strings.TrimSuffix(name, "."+strings.Join(n.Version, "."))
}

// unversionedNames returns the links that -lcudart and its like need, for a toolkit of wheels. A wheel cannot hold a
// link, so each library there has only its versioned name. Any other toolkit needs none.
func unversionedNames(p prefix) links {
	if p.hasAny("lib64", "targets", "lib/libcudart.so") {
		return nil
	}
	names := links{}
	entries, _ := os.ReadDir(p.path("lib"))
	for _, e := range entries {
		if name := unversioned(e.Name()); name != "" && !p.hasAny("lib/"+name) {
			names.add("lib64/"+name, p.path("lib/"+e.Name()))
		}
	}
	return names
}

// HasHeader reports whether a mirror of a toolkit would have a header, or a folder of them.
func HasHeader(t nvcc.Toolkit, name string) bool {
	p := prefixOf(t)
	return p.hasAny("include/"+name) || p.target().hasAny("include/"+name)
}
