package python

import (
	"os"
	"path/filepath"
	"strings"

	"archc/archdb"
	"archc/internal/files"
	"archc/internal/text"
)

// TorchVersionFile says, from a site, which PyTorch it has.
const TorchVersionFile = "torch/version.py"

// Torch is an installed PyTorch. The zero value is none.
type Torch struct {
	Site    string
	Version string
	CUDA    archdb.CUDA // zero in a build without CUDA
}

// String is "PyTorch 2.8.0 with CUDA 12.8", or as much of that as is known.
func (t Torch) String() string {
	switch {
	case t.Version == "" && t.CUDA == 0:
		return ""
	case t.CUDA == 0:
		return "PyTorch " + t.Release()
	}
	return strings.TrimSpace("PyTorch "+t.Release()) + " with CUDA " + t.CUDA.String()
}

// Release is the version without its build, such as "+cu128".
func (t Torch) Release() string {
	release, _, _ := strings.Cut(t.Version, "+")
	return release
}

// IsRelease reports whether it has the version of one, and not that of a nightly, a container's or a user's build.
func (t Torch) IsRelease() bool { return torchRelease().MatchString(t.Version) }

// IsFromIndex reports whether it is a release with CUDA, which one of PyTorch's indexes has. One from before its CUDA's
// index began, such as 2.14.0+cu134, is somebody else's build.
func (t Torch) IsFromIndex() bool {
	return t.CUDA != 0 && t.IsRelease() && archdb.TorchIndex(t.CUDA).First <= archdb.ParseTorchRelease(t.Version)
}

// IsNVIDIAs reports whether it is from one of NVIDIA's containers or JetPacks.
func (t Torch) IsNVIDIAs() bool {
	return strings.Contains(t.Version, ".nv") || strings.Contains(t.Version, "+nv")
}

var (
	torchRelease = text.Pattern(`^\d+\.\d+\.\d+(\+cu\d+|\+cpu)?$`)
	torchVersion = text.Pattern(`(?m)^__version__\b[^=\n]*=\s*['"]([^'"\n]+)`)
	torchCUDA    = text.Pattern(`(?m)^cuda\b[^=\n]*=\s*['"]([\d.]+)`)
	torchArchs   = text.Pattern(`(?s)supported_arches\s*=\s*\[(.*?)\]`)
)

// ParseTorch reads the text of a site's TorchVersionFile.
func ParseTorch(site, versionFile string) Torch {
	m := torchVersion().FindStringSubmatch(versionFile)
	if m == nil {
		return Torch{}
	}
	t := Torch{Site: site, Version: m[1]}
	if m := torchCUDA().FindStringSubmatch(versionFile); m != nil {
		t.CUDA, _ = archdb.ParseCUDA(m[1])
	}
	return t
}

func firstTorch(sites []string) Torch {
	for _, site := range sites {
		if t := ParseTorch(site, readSmall(filepath.Join(site, TorchVersionFile))); t.Version != "" {
			return t
		}
	}
	return Torch{}
}

// Torch returns the PyTorch that the interpreter would import.
func (e *Env) Torch() Torch {
	if e == nil {
		return Torch{}
	}
	return firstTorch(e.Sites)
}

// TorchBeside returns the PyTorch of the site that a file or folder is in.
func TorchBeside(path string) Torch {
	abs, _ := filepath.Abs(path)
	return firstTorch(files.Upward(abs))
}

// Architectures returns the values that this PyTorch accepts in TORCH_CUDA_ARCH_LIST, or nil if it cannot tell.
func (t Torch) Architectures() []archdb.Arch {
	m := torchArchs().FindStringSubmatch(t.buildScript())
	if m == nil {
		return nil
	}
	var archs []archdb.Arch
	for item := range strings.SplitSeq(m[1], ",") {
		if arch, ok := archdb.ParseArch(strings.Trim(item, " \n'\"")); ok {
			archs = append(archs, arch)
		}
	}
	return archs
}

// MissesCUDAHeaders reports whether this PyTorch would not find them: conda's looks under CONDA_PREFIX and not
// under CUDA_HOME, so it needs an activated environment.
func (t Torch) MissesCUDAHeaders() bool {
	found, _ := filepath.Glob(filepath.Join(escapeGlob(os.Getenv("CONDA_PREFIX")), "targets", "*", "include", "cuda_runtime_api.h"))
	return found == nil && strings.Contains(t.buildScript(), "conda_cuda_include")
}

func (t Torch) buildScript() string {
	if t.Site == "" {
		return ""
	}
	return readSmall(filepath.Join(t.Site, "torch", "utils", "cpp_extension.py"))
}
