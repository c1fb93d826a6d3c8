package archdb

// This file knows who supplies the libraries and symbols that CUDA code links.

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	"archc/internal/list"
	"archc/internal/text"
)

// Supplier is who a library comes from. The zero value is anyone else.
type Supplier string

// The suppliers.
const (
	FromDriver  Supplier = "driver"
	FromTorch   Supplier = "torch"
	FromToolkit Supplier = "toolkit"
	FromAddOn   Supplier = "add-on"
)

type supplierRow struct {
	Names        []string
	From         Supplier
	Wheel, Conda string
	CUDA         map[string]int
	PlugIn       bool `toml:"plug_in"`
}

// supplierRows decodes the embedded table. It is part of the program, so a fault in it is a bug that every test finds.
var supplierRows = sync.OnceValue(func() []supplierRow {
	var file struct{ Libraries []supplierRow }
	DecodeTable(data, "data/libraries.toml", &file)
	return file.Libraries
})

// SharedLibrary is what a file's name says of it.
type SharedLibrary struct {
	Stem   string // cublaslt
	Number string // 12
	From   Supplier
	CUDA   int // the major that it belongs to, if its number tells
	PlugIn bool

	wheel, conda string
}

var fileName = text.Pattern(`^(?:lib([\w+-]+?)(?:-[0-9a-f]{8})*\.so(?:\.(\d+)[.\d]*)?|([a-z_-]+?|c10\w*?)(?:64_(\d\d?)[\d_]*)?\.dll)$`)

// SharedLibraryNamed looks up a name such as libcublasLt.so.12 or cudart64_110.dll.
func SharedLibraryNamed(name string) SharedLibrary {
	m := fileName().FindStringSubmatch(strings.ToLower(name[strings.LastIndexAny(name, `/\`)+1:]))
	if m == nil {
		return SharedLibrary{}
	}
	l := SharedLibrary{Stem: m[1] + m[3], Number: m[2] + m[4]}
	matches := func(pattern string) bool { ok, _ := path.Match(pattern, l.Stem); return ok }
	r, _ := list.Find(supplierRows(), func(r supplierRow) bool { return slices.ContainsFunc(r.Names, matches) })
	l.From, l.PlugIn, l.wheel, l.conda, l.CUDA = r.From, r.PlugIn, r.Wheel, r.Conda, r.CUDA[l.Number]
	if r.CUDA == nil && r.Wheel != "" {
		l.CUDA, _ = strconv.Atoi(l.Number)
	}
	return l
}

// IsCUDAs reports whether NVIDIA gives it out, apart from the driver.
func (l SharedLibrary) IsCUDAs() bool { return l.From == FromToolkit || l.From == FromAddOn }

// Wheel returns the requirement for it in a CUDA major, and the folder under a site that it installs it in. From CUDA 13 on,
// the toolkit's own wheels share one, and their names have no major.
func (l SharedLibrary) Wheel(major int) (requirement, folder string, found bool) {
	const first, firstShared = 11, 13
	if l.wheel == "" || major < first {
		return "", "", false
	}
	requirement, folder = fmt.Sprintf("nvidia-%s-cu%d", l.wheel, major), "nvidia/"+strings.ReplaceAll(l.wheel, "-", "_")+"/lib"
	switch {
	case l.wheel == "cudnn":
		requirement += "==" + l.Number + ".*"
	case major >= firstShared && !slices.Contains([]string{"nccl", "cusparselt", "nvshmem"}, l.wheel):
		requirement, folder = "nvidia-"+l.wheel, fmt.Sprintf("nvidia/cu%d/lib", major)
	}
	return requirement, folder, true
}

// Conda returns conda-forge's packages for it in a CUDA major, which may be zero for any. Before 12, one holds the toolkit.
func (l SharedLibrary) Conda(major int) []string {
	const firstSplit = 12
	switch {
	case l.conda == "":
		return nil
	case l.conda == "cudnn":
		return []string{"cudnn=" + l.Number}
	case major == 0:
		return []string{l.conda}
	case major < firstSplit && l.From == FromToolkit:
		return []string{fmt.Sprint("cudatoolkit=", major)}
	}
	return []string{l.conda, fmt.Sprint("cuda-version=", major)}
}

var (
	torchSymbol  = text.Pattern(`^(_Z(T[VISTHW]|GV|Z)?N[KRO]*(3c10|2at|5torch|6caffe2|4c10d|8pybind116detail11type_casterINS?_?(2at|3c10))|_Z\d+THP|TH[PC]\w|aoti_torch_|torch_(library|call)_|(at|c10|torch|caffe2)::)`)
	cudaSymbol   = text.Pattern(`^(_*cuda[A-Z]|(cublas|cudnn|cufft|curand|cusolver|cusparse|cupti|cutensor|nccl|nvrtc|nvjpeg|_*nvJitLink)[A-Z])`)
	driverSymbol = text.Pattern(`^(cu[A-Z]|nvml[A-Z])`)
)

// SupplierOf tells by a symbol's name, mangled or not, whose it is. It does not tell the toolkit from its add-ons.
func SupplierOf(symbol string) Supplier {
	switch {
	case torchSymbol().MatchString(symbol):
		return FromTorch
	case strings.HasPrefix(symbol, "__cudaRegisterLinkedBinary"): // a device link makes it
		return ""
	case cudaSymbol().MatchString(symbol):
		return FromToolkit
	case driverSymbol().MatchString(symbol):
		return FromDriver
	}
	return ""
}
