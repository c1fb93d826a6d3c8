package nvcc

import (
	"fmt"
	"slices"
	"strings"

	"archc/archdb"
)

// Gencode asks for one image: Code, made from the virtual architecture Virtual.
type Gencode struct {
	Virtual archdb.Arch
	Code    archdb.Code
}

// Direct asks for a code from its own virtual architecture.
func Direct(c archdb.Code) Gencode { return Gencode{c.Arch, c} }

// Image is the code as the fatbin names it: what is made from an "f" architecture is "f" itself.
func (g Gencode) Image() archdb.Code {
	image := g.Code
	if image.IsPlain() {
		image.Suffix = g.Virtual.Suffix
	}
	return image
}

func (g Gencode) String() string {
	return fmt.Sprintf("-gencode=arch=%s,code=%s", g.Virtual.As(archdb.PTX), g.Code)
}

// Images names what the gencodes make.
func Images(gencodes []Gencode) []archdb.Code {
	images := make([]archdb.Code, len(gencodes))
	for i, g := range gencodes {
		images[i] = g.Image()
	}
	return archdb.SortedCodes(images)
}

// Spelling is how a line asked for an image.
type Spelling int

// The spellings.
const (
	Alone     Spelling = iota // a -gencode of its own
	Bracketed                 // the same, as a list of one: CMake's way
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
	var last archdb.Arch
	for _, r := range requests {
		if !slices.Contains(seen, r.Virtual) {
			seen, last = append(seen, r.Virtual), r.Virtual
		}
	}
	return last
}

// IsArchitecture reports whether the option is one that Requests stands for.
func (r Requests) IsArchitecture(o Option) bool {
	return (o.Name == Architecture || o.Name == GPUCode || o.Name == GenerateCode) &&
		!slices.ContainsFunc(r.Opaque, func(p Option) bool { return p.Name == o.Name && p.Value == o.Value })
}

// Requests reads the line's architectures. Native lists the local GPUs, which -arch=native stands for.
func (l *Line) Requests(t Toolkit, native []archdb.Capability) Requests {
	r := Requests{Native: l.Last(Architecture) == "native"}
	shorthand, ok := l.shorthand(t, native)
	for _, o := range l.all {
		if o.Name == GenerateCode {
			requests, ok := parseGencode(o.Value)
			r.Images = append(r.Images, requests...)
			if !ok {
				r.Opaque = append(r.Opaque, o)
			}
		} else if !ok && (o.Name == Architecture || o.Name == GPUCode) {
			r.Opaque = append(r.Opaque, o)
		}
	}
	if !l.Has(Architecture, GPUCode, GenerateCode) {
		shorthand = expand(t.Default().As(archdb.SASS), Default)
	}
	if l.Has(LinkTimeOpt) && len(l.Sources()) > 0 {
		shorthand = asLTO(shorthand)
	}
	r.Images = append(shorthand, r.Images...)
	return r
}

// shorthand reads the last -arch, and every -code.
func (l *Line) shorthand(t Toolkit, native []archdb.Capability) (requests []Request, ok bool) {
	value := l.Last(Architecture)
	arch, isCode := archdb.ParseCode(value)
	if l.Has(GPUCode) {
		return fromVirtual(value, l.List(GPUCode), Shorthand)
	}
	var each []archdb.Capability
	var fallback []Request
	switch value {
	case "native":
		each = native
	case "all", "all-major":
		var top archdb.Capability
		for i, cc := range t.Capabilities {
			if cc%10 == 0 {
				top = cc
			}
			if value == "all" || i == 0 || cc == top {
				each = append(each, cc)
			}
		}
		fallback = []Request{{Direct(top.Plain().As(archdb.PTX)), Shorthand}}
	default:
		if !isCode {
			return nil, false
		}
		return expand(arch, Shorthand), true
	}
	for _, cc := range each {
		requests = append(requests, Request{Direct(cc.Plain().As(archdb.SASS)), Shorthand})
	}
	return append(requests, fallback...), true
}

// expand gives the meaning of -arch=code.
func expand(code archdb.Code, spelling Spelling) []Request {
	var requests []Request
	if !code.IsPlain() && code.Kind != archdb.LTO {
		requests = append(requests, Request{Direct(code.Plain().As(archdb.PTX)), Implied})
	}
	requests = append(requests, Request{Direct(code), spelling})
	if code.Kind == archdb.SASS {
		requests = append(requests, Request{Direct(code.As(archdb.PTX)), spelling})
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
func parseGencode(value string) ([]Request, bool) {
	values := map[string][]string{}
	key := ""
	for item := range strings.SplitSeq(strings.NewReplacer(`"`, "", "[", "", "]", "").Replace(value), ",") {
		if k, v, ok := strings.Cut(item, "="); ok {
			key, item = k, v
			if values[key] != nil {
				return nil, false
			}
		} else if !strings.ContainsAny(value, `"[`) {
			return nil, false
		}
		values[key] = append(values[key], item)
	}
	if len(values) != 2 || len(values["arch"]) != 1 {
		return nil, false
	}
	spelling := Alone
	if len(values["code"]) > 1 {
		spelling = InList
	} else if strings.Contains(value, "[") {
		spelling = Bracketed
	}
	return fromVirtual(values["arch"][0], values["code"], spelling)
}

func fromVirtual(virtual string, codes []string, spelling Spelling) ([]Request, bool) {
	from, ok := archdb.ParseCode(virtual)
	if !ok || from.Kind != archdb.PTX || len(codes) == 0 {
		return nil, false
	}
	var requests []Request
	for _, name := range codes {
		code, ok := archdb.ParseCode(name)
		if !ok {
			return nil, false
		}
		requests = append(requests, Request{Gencode{from.Arch, code}, spelling})
	}
	return requests, true
}
