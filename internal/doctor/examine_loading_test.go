package doctor

import (
	"bytes"
	"debug/elf"
	bytesOf "encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"archc/internal/policy"
	"archc/internal/python"
)

// sharedObject writes the least that the loader's model reads. Each word is needs:NAME, runpath:FOLDER, has:SYMBOL or
// takes:SYMBOL. The script loading.txtar holds that model against real imports.
func sharedObject(words string) []byte {
	names, symbols, dynamic := []byte{0}, []elf.Sym64{{}}, []elf.Dyn64{}
	for word := range strings.FieldsSeq(words) {
		kind, name, _ := strings.Cut(word, ":")
		at := len(names)
		names = append(names, name+"\x00"...)
		if tag, ok := map[string]elf.DynTag{"needs": elf.DT_NEEDED, "runpath": elf.DT_RUNPATH}[kind]; ok {
			dynamic = append(dynamic, elf.Dyn64{Tag: int64(tag), Val: uint64(at)})
		} else {
			symbols = append(symbols, elf.Sym64{Name: uint32(at), Info: elf.ST_INFO(elf.STB_GLOBAL, elf.STT_FUNC), Shndx: map[string]uint16{"has": 1}[kind]})
		}
	}
	const headerSize = 64
	body, sections := &bytes.Buffer{}, []elf.Section64{{}}
	add := func(kind elf.SectionType, content any) {
		at := body.Len()
		_ = bytesOf.Write(body, bytesOf.LittleEndian, content)
		sections = append(sections, elf.Section64{Type: uint32(kind), Off: uint64(headerSize + at), Size: uint64(body.Len() - at), Link: 1})
	}
	add(elf.SHT_STRTAB, names)
	add(elf.SHT_DYNSYM, symbols)
	add(elf.SHT_DYNAMIC, append(dynamic, elf.Dyn64{}))
	machine := map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64}[runtime.GOARCH]
	file := &bytes.Buffer{}
	for _, part := range []any{elf.Header64{
		Ident: [16]byte{0x7f, 'E', 'L', 'F', 2, 1, 1}, Type: uint16(elf.ET_DYN), Machine: uint16(machine), Version: 1,
		Shoff: uint64(headerSize + body.Len()), Ehsize: headerSize, Shentsize: 64, Shnum: uint16(len(sections)), Shstrndx: 1,
	}, body.Bytes(), sections} {
		_ = bytesOf.Write(file, bytesOf.LittleEndian, part)
	}
	return file.Bytes()
}

// layout is some files by their paths. A library or a program is described as for sharedObject.
type layout map[string]string

// examine writes the files, and sums up the problems of the site among them, or of a program.
func (l layout) examine(t *testing.T, program string) string {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("loading is followed only on Linux")
	}
	tree, root := fstest.MapFS{"bin/python": {Data: sharedObject("")}}, t.TempDir()
	for path, content := range l {
		tree[path] = &fstest.MapFile{Data: []byte(content), Mode: 0o755}
		if strings.Contains(path, ".so") || strings.HasPrefix(path, "bin/") {
			tree[path].Data = sharedObject(content)
		}
	}
	if err := os.CopyFS(root, tree); err != nil {
		t.Fatal(err)
	}
	for variable, value := range map[string]string{"PATH": "", "HOME": root, "CUDA_HOME": "", "LD_LIBRARY_PATH": filepath.Join(root, "other")} {
		t.Setenv(variable, value)
	}
	req := Request{Policy: &policy.Policy{Targets: targets(t, "rtx-5090@575")}, Named: true}
	req.Python = &python.Env{Interpreter: filepath.Join(root, "bin/python"), Sites: []string{filepath.Join(root, "site")}}
	if program != "" {
		if err := req.Name([]string{filepath.Join(root, program)}, false); err != nil {
			t.Fatal(err)
		}
	}
	var found []string
	for _, p := range Examine(req).Problems(false, false) {
		if slices.Contains([]Kind{InLoading, InPackage, InRunTime}, p.Kind) { // the toolkits are this machine's
			found = append(found, strings.ReplaceAll(summary(p), root, ""))
		}
	}
	return strings.Join(found, "\n")
}

// with adds a distribution from an index, with one file.
func (l layout) with(name, path, content string) layout {
	info := fmt.Sprintf("site/%s-1.0.dist-info/", name)
	l[info+"METADATA"], l[info+"INSTALLER"], l[info+"RECORD"] = "Name: "+name+"\nVersion: 1.0\n", "pip\n", path+",,\n"
	l["site/"+path] = content
	return l
}

func (l layout) withTorch(needs string) layout {
	l["site/torch/version.py"], l["site/torch/lib/libc10.so"] = "__version__ = '2.8.0+cu128'\ncuda = '12.8'\n", "has:_ZN3c103newEv"
	return l.with("torch", "torch/_C.so", "runpath:$ORIGIN/lib needs:libc10.so "+needs)
}

func TestWhatLoads(t *testing.T) {
	const cublas, ownCublas = "needs:libcublas.so.99 takes:cublasNew", "runpath:$ORIGIN needs:libcublas.so.99 takes:cublasNew"
	ops := func(l layout, words string) layout { return l.with("ops", "ops/_C.so", "has:PyInit__C "+words) }
	for name, c := range map[string]struct {
		layout
		program, want string
	}{
		"PyTorch brings its libraries": {ops(layout{}.withTorch(""), "needs:libc10.so takes:_ZN3c103newEv"), "", ""},
		"another PyTorch":              {ops(layout{}.withTorch(""), "needs:libc10.so takes:_ZN3c103oldEv"), "", "loading: DoesNotLoad: archc run "},
		"no PyTorch":                   {ops(layout{}, "needs:libc10.so"), "", "loading: DoesNotLoad: install the PyTorch that it was built for"},
		"PyTorch has lost a library":   {layout{}.withTorch(cublas), "", "--force-reinstall torch==2.8.0 --index-url https://download.pytorch.org/whl/cu128"},
		"its own library":              {ops(layout{"site/ops/libcublas.so.99": "has:cublasNew"}, ownCublas), "", ""},
		"a library that is nowhere":    {ops(layout{}, cublas), "", "/bin/python -m pip install nvidia-cublas && export LD_LIBRARY_PATH="},
		"one off the loader's path":    {ops(layout{}.with("blas", "blas/libcublas.so.99", "has:cublasNew"), cublas), "", "export LD_LIBRARY_PATH=/site/blas"},
		"an older one that hides its own": {
			ops(layout{"site/ops/libcublas.so.99": "has:cublasNew", "other/libcublas.so.99": "has:cublasOld"}, ownCublas), "", "DoesNotLoad: unset LD_LIBRARY_PATH",
		},
		"another one that hides its own": {
			ops(layout{"site/ops/libcublas.so.99": "has:cublasNew", "other/libcublas.so.99": "has:cublasNew has:more"}, ownCublas), "", "DoesNotLoad (warning): unset LD_LIBRARY_PATH",
		},
		"a program without its CUDA back end": {
			layout{"bin/server": "runpath:$ORIGIN needs:libggml.so", "bin/libggml.so": ""}, "bin/server", "/bin/server will not run: archc run ",
		},
		"a back end that misses a library": {
			layout{"bin/server": "runpath:$ORIGIN needs:libggml.so", "bin/libggml.so": "", "bin/libggml-cuda.so": cublas}, "bin", "DoesNotLoad: install libcublas.so.99",
		},
		"Triton's ptxas from before the GPU": {
			layout{}.with("triton", "triton/backends/nvidia/bin/ptxas", "Cuda compilation tools, release 12.4, V12.4.99"), "", "run-time: CompilerFails: ",
		},
	} {
		t.Run(name, func(t *testing.T) {
			if got := c.examine(t, c.program); !strings.Contains(got, c.want) || c.want == "" && got != "" {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}
