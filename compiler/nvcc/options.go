package nvcc

import (
	"cmp"
	"strings"
	"sync"
)

// Name is an option's long name.
type Name string

// The options that archc acts on.
const (
	Input           Name = "" // not an option: a file
	Unknown         Name = "?"
	Architecture    Name = "gpu-architecture"
	GPUCode         Name = "gpu-code"
	GenerateCode    Name = "generate-code"
	OptionsFile     Name = "options-file"
	Output          Name = "output-file"
	OutputDir       Name = "output-directory"
	Threads         Name = "threads"
	Language        Name = "x"
	Define          Name = "define-macro"
	Include         Name = "include-path"
	SystemInclude   Name = "system-include"
	Phony           Name = "generate-dependency-targets"
	Library         Name = "library"
	LibraryPath     Name = "library-path"
	Relocatable     Name = "relocatable-device-code"
	LinkTimeOpt     Name = "dlink-time-opt"
	DryRun          Name = "dryrun"
	Verbose         Name = "verbose"
	Keep            Name = "keep"
	KeepDir         Name = "keep-dir"
	Time            Name = "time"
	HostCompiler    Name = "compiler-bindir"
	AnyHostCompiler Name = "allow-unsupported-compiler"
	Standard        Name = "std"
	NoDeprecated    Name = "Wno-deprecated-gpu-targets"
	NoDeviceLink    Name = "no-device-link"
	Dependencies    Name = "generate-dependencies"
	AlsoDepend      Name = "generate-dependencies-with-compile"
	DependencyFile  Name = "dependency-output"
	DependencyName  Name = "dependency-target-name"
	Compile         Name = "compile"
	DeviceC         Name = "device-c"
	DeviceW         Name = "device-w"
	DeviceLink      Name = "device-link"
	Link            Name = "link"
	Lib             Name = "lib"
	Run             Name = "run"
	Fatbin          Name = "fatbin"
	CUDAOutput      Name = "cuda"
	ObjectDirAsTemp Name = "objdir-as-tempdir"
	CompressMode    Name = "compress-mode"
	// Question stands for every option with which nvcc only prints something, and NoFatbin for every one
	// with which it stops short of a fatbin.
	Question Name = "version"
	NoFatbin Name = "preprocess"
)

// arity is how an option takes its value.
type arity int

const (
	bare     arity = iota // it has none
	valued                // -name value, or -name=value
	attached              // like valued, and also -Nvalue
	numbered              // like valued, and also -N4; any other word that starts with -N is another option
)

// shortNames has a row for each option: its long name, as in --compile, and its short name, as in -c.
type shortNames map[Name]string

// table groups nvcc's options by how they are read. An option needs no row if it is bare and archc does not act on it.
var table = []struct {
	arity   arity
	means   Name // the Name of the group's options, if that is not each one's own long name
	options shortNames
}{
	{arity: bare, options: shortNames{
		LinkTimeOpt:          "dlto",
		Dependencies:         "M",
		CUDAOutput:           "cuda",
		Fatbin:               "fatbin",
		Compile:              "c",
		DeviceC:              "dc",
		DeviceW:              "dw",
		DeviceLink:           "dlink",
		NoDeviceLink:         "nodlink",
		Link:                 "link",
		Lib:                  "lib",
		Run:                  "run",
		AlsoDepend:           "MD",
		Phony:                "MP",
		DryRun:               "dryrun",
		Verbose:              "v",
		Keep:                 "keep",
		ObjectDirAsTemp:      "objtemp",
		NoDeprecated:         "Wno-deprecated-gpu-targets",
		AnyHostCompiler:      "allow-unsupported-compiler",
		"generate-line-info": "lineinfo", // or it would be the library "ineinfo"
	}},
	{arity: bare, means: NoFatbin, options: shortNames{
		"preprocess":          "E",
		"ptx":                 "ptx",
		"cubin":               "cubin",
		"optix-ir":            "optix-ir",
		"ltoir":               "ltoir",
		"tile-only":           "tile-only",
		"tilecubin":           "tilecubin",
		"tilefatbin":          "tilefatbin",
		"tilebc":              "tilebc",
		"fdevice-syntax-only": "fdevice-syntax-only",
		"clean-targets":       "clean",
	}},
	{arity: bare, means: Question, options: shortNames{
		"version":       "V",
		"help":          "h",
		"list-gpu-code": "code-ls",
		"list-gpu-arch": "arch-ls",
	}},
	{arity: bare, means: LinkTimeOpt, options: shortNames{"lto": "lto"}},
	{arity: bare, means: Dependencies, options: shortNames{"generate-nonsystem-dependencies": "MM"}},
	{arity: bare, means: AlsoDepend, options: shortNames{"generate-nonsystem-dependencies-with-compile": "MMD"}},
	{arity: bare, means: Verbose, options: shortNames{"verbose2": "v2"}},
	{arity: bare, means: Keep, options: shortNames{"save-temps": "save-temps"}},
	{arity: attached, options: shortNames{
		Library:          "l",
		LibraryPath:      "L",
		Include:          "I",
		Define:           "D",
		"undefine-macro": "U",
	}},
	{arity: numbered, options: shortNames{
		Threads:    "t",
		"optimize": "O",
	}},
	{arity: valued, means: Time, options: shortNames{"fdevice-time-trace": "fdevice-time-trace"}},
	{arity: valued, options: shortNames{
		Architecture:                          "arch",
		GPUCode:                               "code",
		GenerateCode:                          "gencode",
		OptionsFile:                           "optf",
		Relocatable:                           "rdc",
		Language:                              "x",
		Output:                                "o",
		OutputDir:                             "odir",
		DependencyFile:                        "MF",
		DependencyName:                        "MT",
		KeepDir:                               "keep-dir",
		Time:                                  "time",
		SystemInclude:                         "isystem",
		"pre-include":                         "include",
		HostCompiler:                          "ccbin",
		"archiver-binary":                     "arbin",
		"libdevice-directory":                 "ldir",
		"target-directory":                    "target-dir",
		"compiler-options":                    "Xcompiler",
		"linker-options":                      "Xlinker",
		"archive-options":                     "Xarchive",
		"ptxas-options":                       "Xptxas",
		"nvlink-options":                      "Xnvlink",
		"tileiras-options":                    "Xtileiras",
		"nvprune-options":                     "Xnvprune",
		"apply-controls":                      "apply-controls",
		"cudafe-options":                      "Xcudafe",
		"cicc-options":                        "Xcicc",
		"fatbin-options":                      "Xfatbin",
		"cudart":                              "cudart",
		"cudadevrt":                           "cudadevrt",
		"optimization-info":                   "opt-info",
		"Ofast-compile":                       "Ofc",
		"dopt":                                "dopt",
		"ftemplate-backtrace-limit":           "ftemplate-backtrace-limit",
		"ftemplate-depth":                     "ftemplate-depth",
		Standard:                              "std",
		"machine":                             "m",
		"static-global-template-stub":         "static-global-template-stub",
		"device-entity-has-hidden-visibility": "device-entity-has-hidden-visibility",
		"split-compile":                       "split-compile",
		"split-compile-extended":              "split-compile-extended",
		"run-args":                            "run-args",
		"input-drive-prefix":                  "idp",
		"dependency-drive-prefix":             "ddp",
		"drive-prefix":                        "dp",
		"entries":                             "e",
		"maxrregcount":                        "maxrregcount",
		"ftz":                                 "ftz",
		"prec-div":                            "prec-div",
		"prec-sqrt":                           "prec-sqrt",
		"fmad":                                "fmad",
		"default-stream":                      "default-stream",
		"Werror":                              "Werror",
		"qpp-config":                          "qpp-config",
		"diag-error":                          "diag-error",
		"diag-suppress":                       "diag-suppress",
		"diag-warn":                           "diag-warn",
		"host-linker-script":                  "hls",
		"brief-diagnostics":                   "brief-diag",
		"jump-table-density":                  "jtd",
		"device-stack-protector":              "device-stack-protector",
		CompressMode:                          "compress-mode",
		"frandom-seed":                        "frandom-seed",
		"version-ident":                       "dQ",
		"fdevice-sanitize":                    "fdevice-sanitize",
	}},
}

// spec is what the table says of one option.
type spec struct {
	name, long Name
	arity      arity
}

var bySpelling = sync.OnceValue(func() map[string]spec {
	const room = 256
	specs := make(map[string]spec, room)
	for _, group := range table {
		for long, short := range group.options {
			s := spec{name: cmp.Or(group.means, long), long: long, arity: group.arity}
			specs["--"+string(long)], specs["-"+short] = s, s
		}
	}
	return specs
})

// lookup reads one word. needsValue says that the next word is the option's value.
func lookup(word string) (o Option, needsValue bool) {
	if len(word) < 2 || word[0] != '-' {
		return Option{Name: Input, Value: word}, false
	}
	spelling, value, hasValue := strings.Cut(word, "=")
	if s, ok := bySpelling()[spelling]; ok {
		return Option{Name: s.name, Value: value, long: s.long}, s.arity != bare && !hasValue
	}
	s, value := bySpelling()[word[:2]], word[2:]
	hasNumber := s.arity == numbered && strings.Trim(value, "0123456789") == ""
	if s.arity == attached || hasNumber {
		return Option{Name: s.name, Value: value}, false
	}
	return Option{Name: Unknown, Value: word}, false
}
