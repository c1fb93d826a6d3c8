package python

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"archc/archdb"
	"archc/internal/files"
	"archc/internal/list"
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

// IsRelease reports whether this PyTorch has a release's version, and is no nightly, container's or user's build.
func (t Torch) IsRelease() bool { return torchRelease().MatchString(t.Version) }

// IsFromIndex reports whether this PyTorch is a release with CUDA that one of PyTorch's indexes has. A release from
// before its CUDA's index began, such as 2.14.0+cu134, is somebody else's build.
func (t Torch) IsFromIndex() bool {
	return t.CUDA != 0 && t.IsRelease() && archdb.TorchIndex(t.CUDA).First <= archdb.ParseTorchRelease(t.Version)
}

// IsNVIDIAs reports whether this PyTorch is from one of NVIDIA's containers or JetPacks.
func (t Torch) IsNVIDIAs() bool {
	return strings.Contains(t.Version, ".nv") || strings.Contains(t.Version, "+nv")
}

var (
	torchRelease = text.Pattern(`^\d+\.\d+\.\d+(\+cu\d+|\+cpu)?$`)
	torchVersion = text.Pattern(`(?m)^__version__\b[^=\n]*=\s*['"]([^'"\n]+)`)
	torchCUDA    = text.Pattern(`(?m)^cuda\b[^=\n]*=\s*['"]([\d.]+)`)
	torchArchs   = text.Pattern(`(?s)supported_arches\s*=\s*\[(.*?)\]`)
)

// parseTorch reads the text of a site's TorchVersionFile.
func parseTorch(site, versionFile string) Torch {
	version := captured(torchVersion(), versionFile)
	if version == "" {
		return Torch{}
	}
	cuda, _ := archdb.ParseCUDA(captured(torchCUDA(), versionFile))
	return Torch{Site: site, Version: version, CUDA: cuda}
}

// captured returns what a pattern's only group matches in a text, or "".
func captured(pattern *regexp.Regexp, s string) string {
	if m := pattern.FindStringSubmatch(s); len(m) > 0 {
		return m[1]
	}
	return ""
}

func firstTorch(sites []string) Torch {
	for _, site := range sites {
		if t := parseTorch(site, readIn(site, TorchVersionFile)); t.Version != "" {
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
	var archs []archdb.Arch
	for item := range strings.SplitSeq(captured(torchArchs(), t.buildScript()), ",") {
		if arch, ok := archdb.ParseArch(strings.Trim(item, " \n'\"")); ok {
			archs = append(archs, arch)
		}
	}
	return archs
}

// MissesCUDAHeaders reports whether this PyTorch would not find them: conda's looks under CONDA_PREFIX and not
// under CUDA_HOME, so it needs an activated environment.
func (t Torch) MissesCUDAHeaders() bool {
	found := glob(os.Getenv("CONDA_PREFIX"), "targets/*/include/cuda_runtime_api.h")
	return len(found) == 0 && strings.Contains(t.buildScript(), "conda_cuda_include")
}

func (t Torch) buildScript() string {
	if t.Site == "" {
		return ""
	}
	return readIn(t.Site, "torch/utils/cpp_extension.py")
}

// JITFolders lists where PyTorch's load() keeps what it built for this interpreter: a folder such as py313_cu128.
func (e *Env) JITFolders() []string {
	if dir := os.Getenv("TORCH_EXTENSIONS_DIR"); dir != "" {
		return list.Filter([]string{dir}, files.IsDir)
	}
	python, build := "py"+e.Version, "*"
	isFreeThreaded := func(site string) bool { return strings.Contains(site, "python"+e.Version+"t") }
	if slices.ContainsFunc(e.Sites, isFreeThreaded) {
		python += "t"
	}
	if cuda := e.Torch().CUDA; cuda != 0 {
		build = "cu" + cuda.String()
	}
	cache, _ := os.UserCacheDir()
	return glob(cache, "torch_extensions/"+strings.ReplaceAll(python+"_"+build, ".", ""))
}
