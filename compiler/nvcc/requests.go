package nvcc

import (
	"slices"
	"strings"

	"archc/archdb"
	"archc/internal/list"
)

// Spelling is how a line asked for an image.
type Spelling int

// The spellings.
const (
	Alone     Spelling = iota // a -gencode of its own
	Bracketed                 // a -gencode whose code is a list of one, as CMake writes it
	InList                    // one of several codes of a -gencode
	Shorthand                 // -arch, with or without -code
	Implied                   // the plain PTX that comes with -arch=sm_90a
	Default                   // the line named nothing
)

// Request is an image that a line asks for.
type Request struct {
	Gencode
	Spelling Spelling
}

// Requests is everything that a line says about architectures.
type Requests struct {
	Images []Request // in nvcc's order, where -arch comes before every -gencode
	Native bool      // it has -arch=native
	Opaque []Option  // values that archc cannot read, and so leaves to nvcc
}

// HostOf returns the virtual architecture whose kernels and variables the host code defines and registers: of the
// requests in nvcc's order, the last one that brings up a new architecture. It is zero for no requests.
func HostOf(requests []Request) archdb.Arch {
	var seen []archdb.Arch
	var host archdb.Arch
	for _, r := range requests {
		if !slices.Contains(seen, r.Virtual) {
			host = r.Virtual
			seen = append(seen, host)
		}
	}
	return host
}

// IsArchitecture reports whether an option names architectures in a way that archc can read.
func (r Requests) IsArchitecture(o Option) bool {
	isSame := func(opaque Option) bool { return opaque.Name == o.Name && opaque.Value == o.Value }
	return slices.Contains(architectureOptions, o.Name) && !slices.ContainsFunc(r.Opaque, isSame)
}

var architectureOptions = []Name{Architecture, GPUCode, GenerateCode}

// Requests reads the line's architectures. Native lists the local GPUs, which -arch=native stands for.
func (l *Line) Requests(t Toolkit, native []archdb.Capability) Requests {
	shorthand, isReadable := l.shorthand(t, native)
	if l.CompilesToLTO() {
		shorthand = asLTO(shorthand)
	}
	r := Requests{Images: shorthand, Native: l.Last(Architecture) == "native"}
	for _, o := range l.all {
		switch o.Name {
		case GenerateCode:
			requests := parseGencode(o.Value)
			r.Images = append(r.Images, requests...)
			if len(requests) == 0 {
				r.Opaque = append(r.Opaque, o)
			}
		case Architecture, GPUCode:
			if !isReadable {
				r.Opaque = append(r.Opaque, o)
			}
		}
	}
	return r
}

// shorthand reads what a line asks for without -gencode: by its last -arch and every -code, or by naming nothing.
func (l *Line) shorthand(t Toolkit, native []archdb.Capability) (requests []Request, isReadable bool) {
	value := l.Last(Architecture)
	switch code, isCode := archdb.ParseCode(value); {
	case !l.Has(architectureOptions...):
		requests = expand(t.Default().As(archdb.SASS), Default)
	case l.Has(GPUCode):
		requests = fromVirtual(value, l.List(GPUCode), Shorthand)
	case value == "native":
		return list.Map(native, sassFor), true
	case value == "all", value == "all-major":
		requests = expandAll(t, value == "all")
	case isCode:
		requests = expand(code, Shorthand)
	}
	return requests, len(requests) > 0
}

func request(code archdb.Code, spelling Spelling) Request { return Request{Direct(code), spelling} }

func sassFor(cc archdb.Capability) Request { return request(cc.Plain().As(archdb.SASS), Shorthand) }

// expandAll gives the meaning of -arch=all, or without the minor versions that of -arch=all-major.
func expandAll(t Toolkit, withMinors bool) []Request {
	var requests []Request
	var newestMajor archdb.Capability
	for i, cc := range t.Capabilities {
		isMajor := cc%10 == 0
		if isMajor {
			newestMajor = cc
		}
		if isMajor || withMinors || i == 0 {
			requests = append(requests, sassFor(cc))
		}
	}
	return append(requests, request(newestMajor.Plain().As(archdb.PTX), Shorthand))
}

// expand gives the meaning of -arch=code.
func expand(code archdb.Code, spelling Spelling) []Request {
	var requests []Request
	if !code.IsPlain() && code.Kind != archdb.LTO {
		requests = append(requests, request(code.Plain().As(archdb.PTX), Implied))
	}
	requests = append(requests, request(code, spelling))
	if code.Kind == archdb.SASS {
		requests = append(requests, request(code.As(archdb.PTX), spelling))
	}
	return requests
}

// asLTO gives the meaning of -dlto on a compile: LTO for each virtual architecture, PTX as asked, no SASS.
func asLTO(requests []Request) []Request {
	var out []Request
	for _, r := range requests {
		if r.Code.Kind == archdb.PTX {
			out = append(out, r)
		}
		r.Code.Kind = archdb.LTO
		if !slices.Contains(out, r) {
			out = append(out, r)
		}
	}
	return out
}

// parseGencode reads arch=V,code=C with the keys in either order, and C a name or a list in brackets or quotes.
// It returns nothing for a value that it cannot read.
func parseGencode(value string) []Request {
	mayHaveList := strings.ContainsAny(value, `"[`)
	bare := strings.NewReplacer(`"`, "", "[", "", "]", "").Replace(value)
	values := map[string][]string{}
	key := ""
	for item := range strings.SplitSeq(bare, ",") {
		switch newKey, first, hasKey := strings.Cut(item, "="); {
		case hasKey && len(values[newKey]) == 0:
			key = newKey
			values[key] = []string{first}
		case !hasKey && mayHaveList:
			values[key] = append(values[key], item)
		default:
			return nil
		}
	}
	if len(values) != 2 || len(values["arch"]) != 1 {
		return nil
	}
	spelling := Alone
	if len(values["code"]) > 1 {
		spelling = InList
	} else if strings.Contains(value, "[") {
		spelling = Bracketed
	}
	return fromVirtual(values["arch"][0], values["code"], spelling)
}

// fromVirtual asks for some codes from one virtual architecture. It returns nothing unless it can read every name.
func fromVirtual(virtual string, codes []string, spelling Spelling) []Request {
	from, ok := archdb.ParseCode(virtual)
	if !ok || from.Kind != archdb.PTX {
		return nil
	}
	var requests []Request
	for _, name := range codes {
		code, ok := archdb.ParseCode(name)
		if !ok {
			return nil
		}
		requests = append(requests, Request{Gencode{from.Arch, code}, spelling})
	}
	return requests
}
