package pipeline

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"archc/archdb/list"
	"archc/archdb/text"
)

// The steps that overlapHost adds.
const (
	sampleFatbin Tool = "fatbinary-sample"
	makeOutline  Tool = "outline"
	fillOutline  Tool = "fill"
)

var (
	plainPath = text.Pattern(`^[\w./+-]+$`)
	gccName   = text.Pattern(`(^|-)(gcc|g\+\+|c\+\+|cc)(-[\d.]+)?$`)
)

// overlapHost lets the host compile run beside the device code. From that it needs only one cicc's stubs, and the
// fatbin as data. So the host compile becomes five steps:
//
//	fatbinary-sample  embeds a fatbin of that cicc's PTX alone
//	outline           puts an assembler's .include in the place of the sample's data
//	host              compiles to assembly against the outline
//	fill              writes the real fatbin's data for the .include, if its outline is the same
//	assemble          makes the object
//
// If the outline cannot be made or differs, nvcc's own host compile runs in the place of the last.
func overlapHost(g *Graph, scratch string) *Graph {
	host, hasHost := g.only(Host)
	front, hasFront := g.only(FrontEnd)
	if !hasHost || !hasFront || !hasPlainFlags(host) || !plainPath().MatchString(scratch) || !isGCC(host, front) {
		return g
	}
	fatbin, _ := g.only(Fatbinary)
	cicc, hasStubs := list.Find(g.Steps, func(s *Step) bool { return s.writesStubOf(front) && strings.HasSuffix(s.Output, ".ptx") })
	if !hasStubs {
		return g
	}
	o := outline{
		included: fatbin.Output, sample: filepath.Join(scratch, "sample.fatbin.c"), real: filepath.Join(scratch, "whole.fatbin.c"),
		data: filepath.Join(scratch, "fatbin.s"), assembly: filepath.Join(scratch, "host.s"),
	}
	realFatbin, canMove := fatbin.withFile(o.included, o.real)
	sample, canSample := o.sampleStep(fatbin, cicc)
	compile, assemble, canSplit := o.hostSteps(host)
	if !canMove || !canSample || !canSplit {
		return g
	}
	return g.replace(map[*Step][]*Step{
		fatbin: {realFatbin},
		host: {
			sample,
			{Tool: makeOutline, Reads: []string{o.sample}, Writes: []string{o.included}, do: o.write, optional: true},
			compile,
			{Tool: fillOutline, Reads: []string{o.assembly, o.real}, Writes: []string{o.data, o.included}, do: o.fill, optional: true},
			assemble,
		},
	})
}

func isGCC(host, front *Step) bool {
	isClangs := func(arg string) bool { return strings.HasPrefix(arg, "--clang") }
	return gccName().MatchString(filepath.Base(host.Args[0])) && !slices.ContainsFunc(front.Args, isClangs)
}

// outline is the files of an overlapped host compile.
type outline struct {
	included       string // the C file that the host source includes: first the outline, then the real one
	sample, real   string // what the two runs of fatbinary write
	data, assembly string
}

func (o outline) sampleStep(fatbin, cicc *Step) (*Step, bool) {
	s, ok := fatbin.withFile(o.included, o.sample)
	isImage := func(arg string) bool { return strings.HasPrefix(arg, "--image3=") }
	if !ok || !slices.ContainsFunc(s.Args, isImage) {
		return nil, false
	}
	s, _ = s.withFile(s.value("--create"), strings.TrimSuffix(o.sample, ".c")) // which some toolkits write as well
	image := fmt.Sprintf("--image3=kind=ptx,sm=%s,file=%s", strings.TrimPrefix(cicc.value("-arch"), "compute_"), cicc.Output)
	s.Args = append(slices.DeleteFunc(s.Args, isImage), image)
	s.Tool, s.Reads, s.optional = sampleFatbin, []string{cicc.Output}, true
	return s, true
}

// hostSteps splits `gcc -c -x c++ ... -o OUTPUT` in two.
func (o outline) hostSteps(host *Step) (compile, assemble *Step, ok bool) {
	language := slices.Index(host.Args, "-x") + 1
	if language == 0 || host.Args[language] != "c++" {
		return nil, nil, false
	}
	compile, hasOutput := host.withFile(host.Output, o.assembly)
	assemble, hasInput := host.withFile(host.Input, o.assembly)
	if !hasOutput || !hasInput {
		return nil, nil, false
	}
	compile.Args = slices.Insert(compile.Args, len(compile.Args)-2, "-S")
	compile.deliverTo, compile.fallback = "", &Step{Tool: Host, do: func() error { return nil }}

	assemble.Args = slices.Replace(assemble.Args, language, language+1, "assembler", "-w")
	assemble.Tool, assemble.Reads, assemble.fallback = Assemble, []string{o.assembly, o.data}, host
	return compile, assemble, true
}

func (o outline) write() error {
	shape, _, err := o.split(o.sample)
	if err != nil {
		return err
	}
	return os.WriteFile(o.included, shape, 0o600)
}

// fill first puts the real file where the host source includes it, for the fallback.
func (o outline) fill() error {
	compiled, errOutline := os.ReadFile(o.included)
	if err := cmp.Or(os.Rename(o.real, o.included), errOutline); err != nil {
		return err
	}
	shape, data, err := o.split(o.included)
	if err != nil {
		return err
	}
	if !bytes.Equal(shape, compiled) {
		return errors.New("the real fatbin's file differs from the sample's in more than its data")
	}
	return os.WriteFile(o.data, data, 0o600)
}

var (
	dataLines = text.Pattern(`(?m)(^"\.quad [^\n]*\n)+`)
	dataSize  = text.Pattern(`fatbinData\[\d+\]`)
)

// split reads a C file that embeds a fatbin. It returns the file with an include in its data's place, and that
// data as assembly.
func (o outline) split(path string) (shape, data []byte, err error) {
	embedded, err := os.ReadFile(path)
	if err != nil {
		return nil, nil, err
	}
	at := dataLines().FindIndex(embedded)
	if at == nil {
		return nil, nil, errors.New("the fatbin is embedded in an unknown way")
	}
	data = bytes.ReplaceAll(bytes.ReplaceAll(embedded[at[0]:at[1]], []byte(`\n"`), nil), []byte(`"`), nil)
	shape = slices.Concat(embedded[:at[0]], []byte(`".include \"`+o.data+`\"\n"`+"\n"), embedded[at[1]:])
	return dataSize().ReplaceAll(shape, []byte("fatbinData[]")), data, nil
}
