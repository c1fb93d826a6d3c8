package archdb

import (
	"path"
	"strings"

	"archc/internal/text"
)

// LibraryKind is what the ending of a file's name says that it is. The zero value is no library.
type LibraryKind int

// The kinds of library.
const (
	SharedObject  LibraryKind = iota + 1 // .so, and anything after ".so."
	DLL                                  // .dll
	WindowsModule                        // .pyd, a DLL that Python imports
	StaticLibrary                        // .a or .lib
)

// KindOfLibrary is the Kind that ParseLibraryName gives. It allocates nothing, so it can be asked of every file.
func KindOfLibrary(file string) LibraryKind {
	switch ending := path.Ext(file); {
	case ending == ".so", strings.Contains(file, ".so."):
		return SharedObject
	case ending == ".dll":
		return DLL
	case ending == ".pyd":
		return WindowsModule
	case ending == ".a", ending == ".lib":
		return StaticLibrary
	}
	return 0
}

// IsShared reports whether a library of this kind is loaded when a program runs.
func (k LibraryKind) IsShared() bool { return k != 0 && k != StaticLibrary }

// LibraryName is the name of a library's file, taken apart.
type LibraryName struct {
	Kind    LibraryKind
	Prefix  string   // "lib", or empty
	Stem    string   // "nvrtc-builtins", without the hashes that auditwheel adds
	Version []string // 12, 9 and 86 for libnvrtc.so.12.9.86; 11 and 0 for cudart64_110.dll
	Extra   string   // what follows a shared object's version, such as ".bak"
}

var libraryName = text.Pattern(`^(lib)?(.+?)(?:-[0-9a-f]{8})*` +
	`(?:\.so((?:\.\d+)*)([.-].*)?|(?:64_(\d\d?)(\d?)[\d_]*)?\.dll|\.pyd|\.a|\.lib)$`)

// ParseLibraryName reads a file's name, without its folder, and returns the zero value if that is no library's. Case
// matters, so a caller that ignores it, as Windows does, lowers the name first.
func ParseLibraryName(file string) LibraryName {
	kind := KindOfLibrary(file)
	if kind == 0 { // which is far quicker than the pattern
		return LibraryName{}
	}
	m := libraryName().FindStringSubmatch(file)
	if len(m) == 0 {
		return LibraryName{}
	}
	dotted, dllMajor, dllMinor := m[3], m[5], m[6]
	version := strings.Fields(strings.ReplaceAll(dotted, ".", " ") + dllMajor + " " + dllMinor)
	return LibraryName{Kind: kind, Prefix: m[1], Stem: m[2], Version: version, Extra: m[4]}
}

// VersionOf reads the CUDA version in the file name of one of the toolkit's libraries, such as "cudart". It is the
// first of its major if the name has no minor, and zero for a file of another library.
func VersionOf(library, file string) CUDA {
	file = strings.ToLower(file)
	if !strings.Contains(file, library) { // which is far quicker than parsing
		return 0
	}
	name := ParseLibraryName(file)
	if name.linkedStem() != library {
		return 0
	}
	parts := append(name.Version, "0", "0")
	v, _ := ParseCUDA(parts[0] + "." + parts[1])
	return v
}

// linkedStem returns the stem of a name that has the form in which programs link a library, and else "".
func (n LibraryName) linkedStem() string {
	// Digits in a DLL's stem are a version in some other form, as in nvinfer_10.dll, unless it is PyTorch's c10.
	hasOtherVersion := !strings.HasPrefix(n.Stem, "c10") && strings.ContainsAny(n.Stem, digits)
	switch {
	case strings.Contains(n.Stem, "."):
	case n.Kind == SharedObject && n.Prefix != "":
		return n.Stem
	case n.Kind == DLL && !hasOtherVersion:
		return n.Prefix + n.Stem
	}
	return ""
}
