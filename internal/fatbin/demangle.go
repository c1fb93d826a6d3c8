package fatbin

import (
	"strings"

	"github.com/ianlancetaylor/demangle"

	"archc/internal/text"
)

// LongestName is where Demangle cuts a name, as nested templates can expand without bound.
const LongestName = 1 << longestNameBits

const longestNameBits = 12

// Demangle writes a kernel's name as C++ does; a name that is not mangled stays as it is.
func Demangle(name string) (readable string) {
	defer func() {
		if recover() != nil {
			readable = name
		}
	}()
	// A device link puts a prefix of its own before the names of static kernels.
	if i := strings.Index(name, "__Z"); i >= 0 && strings.HasPrefix(name, "__nv_static_") {
		name = name[i+1:]
	}
	return demangle.Filter(name, demangle.MaxLength(longestNameBits))
}

// buildInName matches the namespaces that CUB and Thrust name after their version and the architectures, and the
// namespace that nvcc names after the source.
var buildInName = text.Pattern(`((CUB|THRUST|_V)_\d+_SM[_\d]*(NS)?|_INTERNAL_\w+)::`)

// StableName is a kernel's demangled name without what changes from build to build.
func StableName(mangled string) string {
	name := Demangle(mangled)
	if strings.Contains(name, "_SM_") || strings.Contains(name, "_INTERNAL_") {
		return buildInName().ReplaceAllString(name, "")
	}
	return name
}
