package doctor

import (
	"debug/elf"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"archc/internal/policy"
	"archc/internal/python"
	"archc/testdata/fixture"
)

// sharedObject writes the least that the loader's model reads. Each word is needs:NAME, runpath:FOLDER, has:SYMBOL or
// takes:SYMBOL. The script loading.txtar holds that model against real imports.
func sharedObject(words string) []byte {
	names := []byte{0}
	symbols := []elf.Sym64{{}}
	var dynamic []elf.Dyn64
	for word := range strings.FieldsSeq(words) {
		kind, name, _ := strings.Cut(word, ":")
		at := len(names)
		names = append(names, name+"\x00"...)
		symbol := elf.Sym64{Name: uint32(at), Info: elf.ST_INFO(elf.STB_GLOBAL, elf.STT_FUNC)}
		switch kind {
		case "needs":
			dynamic = append(dynamic, elf.Dyn64{Tag: int64(elf.DT_NEEDED), Val: uint64(at)})
		case "runpath":
			dynamic = append(dynamic, elf.Dyn64{Tag: int64(elf.DT_RUNPATH), Val: uint64(at)})
		case "has":
			symbol.Shndx = 1
			symbols = append(symbols, symbol)
		case "takes":
			symbols = append(symbols, symbol)
		}
	}
	const headerSize = 64
	var body []byte
	sections := []elf.Section64{{}}
	add := func(kind elf.SectionType, content []byte) {
		sections = append(sections, elf.Section64{
			Type: uint32(kind), Off: uint64(headerSize + len(body)), Size: uint64(len(content)), Link: 1,
		})
		body = append(body, content...)
	}
	add(elf.SHT_STRTAB, names)
	add(elf.SHT_DYNSYM, fixture.Encode(symbols))
	add(elf.SHT_DYNAMIC, fixture.Encode(dynamic, elf.Dyn64{}))
	machine := map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64}[runtime.GOARCH]
	header := elf.Header64{
		Ident: [16]byte{0x7f, 'E', 'L', 'F', 2, 1, 1}, Type: uint16(elf.ET_DYN), Machine: uint16(machine), Version: 1,
		Ehsize: headerSize, Shoff: uint64(headerSize + len(body)),
		Shentsize: 64, Shnum: uint16(len(sections)), Shstrndx: 1,
	}
	return fixture.Encode(header, body, sections)
}

// layout is some files by their paths. A library or a program is described as for sharedObject.
type layout map[string]string

// examine writes the files, and sums up the problems of the site among them, or of a program.
func (l layout) examine(t *testing.T, program string) string {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("loading is followed only on Linux")
	}
	root := t.TempDir()
	tree := fstest.MapFS{"bin/python": {Data: sharedObject("")}}
	for path, content := range l {
		tree[path] = &fstest.MapFile{Data: []byte(content), Mode: 0o755}
		if strings.Contains(path, ".so") || strings.HasPrefix(path, "bin/") {
			tree[path].Data = sharedObject(content)
		}
	}
	if err := os.CopyFS(root, tree); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", "")
	t.Setenv("HOME", root)
	t.Setenv("CUDA_HOME", "")
	t.Setenv("LD_LIBRARY_PATH", filepath.Join(root, "other"))
	req := Request{Policy: &policy.Policy{Targets: fixture.Targets(t, "rtx-5090@575")}, Named: true}
	req.Python = &python.Env{Interpreter: filepath.Join(root, "bin/python"), Sites: under(root, "site")}
	if program != "" {
		if err := req.AddPaths(under(root, program), false); err != nil {
			t.Fatal(err)
		}
	}
	var found []string
	for _, p := range Examine(req).Problems(false) {
		if slices.Contains([]Kind{InLoading, InPackage, InRunTime}, p.Kind) { // the toolkits are this machine's
			found = append(found, strings.ReplaceAll(summary(p), root, ""))
		}
	}
	return strings.Join(found, "\n")
}

// with adds a file to a distribution from an index.
func (l layout) with(name, path, content string) layout {
	info := "site/" + name + "-1.0.dist-info/"
	l[info+"METADATA"] = "Name: " + name + "\nVersion: 1.0\n"
	l[info+"INSTALLER"] = "pip\n"
	l[info+"RECORD"] += path + ",,\n"
	l["site/"+path] = content
	return l
}

func (l layout) withTorch(words string) layout {
	l["site/torch/version.py"] = "__version__ = '2.8.0+cu128'\ncuda = '12.8'\n"
	l["site/torch/lib/libc10.so"] = "has:_ZN3c103newEv"
	return l.with("torch", "torch/_C.so", "runpath:$ORIGIN/lib needs:libc10.so "+words)
}

func (l layout) withOps(words string) layout {
	return l.with("ops", "ops/_C.so", "has:PyInit__C "+words)
}

func TestWhatLoads(t *testing.T) {
	const (
		cublas    = "needs:libcublas.so.99 takes:cublasNew"
		ownCublas = "runpath:$ORIGIN " + cublas
		oldTorch  = "needs:libc10.so takes:_ZN3c103oldEv"
		ggml      = "runpath:$ORIGIN needs:libggml.so"
	)
	hiddenBy := func(words string) layout {
		return layout{"site/ops/libcublas.so.99": "has:cublasNew", "other/libcublas.so.99": words}.withOps(ownCublas)
	}
	for name, c := range map[string]struct {
		layout
		program, want string
	}{
		"PyTorch brings its libraries": {
			layout: layout{}.withTorch("").withOps("needs:libc10.so takes:_ZN3c103newEv"),
		},
		"another PyTorch": {
			layout: layout{}.withTorch("").withOps(oldTorch),
			want:   "loading: ops does-not-load: archc run ",
		},
		"another PyTorch, and a later module that does not link it": {
			layout: layout{}.withTorch("").withOps(oldTorch).
				with("ops", "ops/z.so", "has:PyInit_z "+cublas),
			want: "--no-build-isolation",
		},
		"a PyTorch from before 1.5, whose extensions do not link it": {
			layout: layout{"site/ops/__init__.py": "import torch", "site/ops/libcublas.so.99": "has:cublasNew"}.
				withTorch("").withOps(ownCublas + " takes:_ZN3c103newEv"),
		},
		"no PyTorch": {
			layout: layout{}.withOps("needs:libc10.so"),
			want:   "loading: ops does-not-load: install the PyTorch that it was built for",
		},
		"PyTorch has lost a library": {
			layout: layout{}.withTorch(cublas),
			want:   "--force-reinstall torch==2.8.0" + torchIndex + "cu128",
		},
		"its own library": {layout: layout{"site/ops/libcublas.so.99": "has:cublasNew"}.withOps(ownCublas)},
		"a library that is nowhere": {
			layout: layout{}.withOps(cublas),
			want:   "/bin/python -m pip install nvidia-cublas && export LD_LIBRARY_PATH=",
		},
		"a library off the loader's path": {
			layout: layout{}.with("blas", "blas/libcublas.so.99", "has:cublasNew").withOps(cublas),
			want:   "export LD_LIBRARY_PATH=/site/blas",
		},
		"an older library that hides its own": {
			layout: hiddenBy("has:cublasOld"),
			want:   "does-not-load: unset LD_LIBRARY_PATH",
		},
		"another library that hides its own": {
			layout: hiddenBy("has:cublasNew has:more"),
			want:   "does-not-load (warning): unset LD_LIBRARY_PATH",
		},
		"a program without its CUDA back end": {
			layout:  layout{"bin/server": ggml, "bin/libggml.so": ""},
			program: "bin/server",
			want:    "/bin/server will-not-run: archc run ",
		},
		"a back end that misses a library": {
			layout:  layout{"bin/server": ggml, "bin/libggml.so": "", "bin/libggml-cuda.so": cublas},
			program: "bin",
			want:    "does-not-load: install libcublas.so.99",
		},
		"Triton's ptxas from before the GPU": {
			layout: layout{}.with("triton", "triton/backends/nvidia/bin/ptxas",
				"Cuda compilation tools, release 12.4, V12.4.99"),
			want: "run-time: triton compiler-fails: ",
		},
	} {
		t.Run(name, func(t *testing.T) {
			got := c.examine(t, c.program)
			if !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}
