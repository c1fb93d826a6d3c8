// Package pipeline runs the steps of one nvcc compile as a graph, each as soon as its inputs exist and the
// shared budget has room. Its result is nvcc's own; a plan with anything that it does not understand is
// refused, and goes to nvcc whole.
package pipeline

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mattn/go-shellwords"

	"archc/archdb/text"
)

// Tool is the kind of a step.
type Tool string

// The steps of a compile, in nvcc's order.
const (
	Preprocess Tool = "preprocess"
	Depend     Tool = "dependencies" // nvcc does this itself, and so does the pipeline
	FrontEnd   Tool = "cudafe++"
	Cicc       Tool = "cicc"
	Ptxas      Tool = "ptxas"
	Fatbinary  Tool = "fatbinary"
	Host       Tool = "host"
	Assemble   Tool = "assemble" // the end of Host, where the rest of it was run early

	Trim  Tool = "trim"         // archc's own, under `fast`
	Trial Tool = "cicc-trimmed" // cicc, on what Trim made
)

// Step is a line of nvcc's plan.
type Step struct {
	Tool    Tool
	Command string // for /bin/sh, as nvcc would run it
	Input   string // the file whose size says how heavy it is
	Output  string
	Needs   []*Step

	words  []string
	writes []string
}

// value returns the word after an option, or after its "=".
func (s *Step) value(option string) string {
	for i, word := range s.words {
		if value, ok := strings.CutPrefix(word, option+"="); ok {
			return value
		}
		if word == option && i+1 < len(s.words) {
			return s.words[i+1]
		}
	}
	return ""
}

// Name tells a step from the others of its tool.
func (s *Step) Name() string {
	detail := s.value("-arch")
	if s.Tool == Preprocess {
		detail = s.value("-D__CUDA_ARCH__")
	}
	return strings.TrimSpace(string(s.Tool) + " " + detail)
}

// Graph is nvcc's plan for one source.
type Graph struct {
	Steps    []*Step // in nvcc's order, which is also the order of their diagnostics
	Env      []string
	Warnings string // nvcc's own, which come first
}

func (g *Graph) all(tool Tool) []*Step {
	return slices.DeleteFunc(slices.Clone(g.Steps), func(s *Step) bool { return s.Tool != tool })
}

var assignment = text.Pattern(`^[A-Za-z_]\w*=`)

// Parse reads what `nvcc --dryrun` printed. Every line must be accounted for.
func Parse(dryRun string) (*Graph, error) {
	g := &Graph{}
	writer := map[string]*Step{}
	for line := range strings.Lines(dryRun) {
		command, isPlan := strings.CutPrefix(strings.TrimSuffix(line, "\n"), "#$ ")
		switch {
		case !isPlan && strings.HasPrefix(line, "nvcc warning"):
			g.Warnings += line
		case isPlan && assignment().MatchString(command) && len(g.Steps) == 0:
			g.Env = append(g.Env, command)
		case isPlan && strings.HasPrefix(command, "-- Filter Dependencies -- > "):
			_, path, _ := strings.Cut(command, " > ")
			g.Steps = append(g.Steps, &Step{Tool: Depend, Output: path, Needs: g.all(Preprocess)})
		case isPlan && strings.HasPrefix(command, "rm ") && strings.Contains(command, "tmpxft_"):
			// The temporary folder goes as a whole.
		case isPlan:
			s, err := parseStep(command)
			if err == nil {
				err = g.connect(s, writer)
			}
			if err != nil {
				return nil, fmt.Errorf("%w: %s", err, command)
			}
		default:
			return nil, fmt.Errorf("a line that is no step: %s", command)
		}
	}
	if n := len(g.Steps); len(g.all(Fatbinary)) != 1 || len(g.all(Cicc)) == 0 || len(g.all(FrontEnd)) > 1 ||
		g.Steps[n-1].Tool != Host && g.Steps[n-1].Tool != Fatbinary || len(g.all(Host)) > 1 {
		return nil, errors.New("it is not the plan of one CUDA source")
	}
	return g, nil
}

func parseStep(command string) (*Step, error) {
	parser := shellwords.NewParser()
	words, err := parser.Parse(command)
	if err != nil || parser.Position >= 0 || len(words) < 3 {
		return nil, errors.New("more than one plain command")
	}
	s := &Step{Tool: Tool(filepath.Base(words[0])), Command: command, words: words}
	if n := len(words); words[n-2] == "-olto" && n > 4 {
		s.writes, words = []string{words[n-1]}, words[:n-2]
	}
	if n := len(words); n > 3 && words[n-2] == "-o" {
		if s.Input, s.Output = words[n-3], words[n-1]; s.Input == "-lto" {
			s.Input = words[n-4]
		}
	}
	switch s.Tool {
	case FrontEnd:
		s.Input, s.Output = words[len(words)-1], s.value("--gen_c_file_name")
	case Fatbinary:
		s.Output = cmp.Or(s.value("--embedded-fatbin"), s.value("--create"))
	case Cicc:
	case Ptxas:
		if !slices.Contains(words, "-o") && strings.HasPrefix(s.value("-arch"), "compute_") {
			s.Input = words[len(words)-1]
			return s, nil // it only checks PTX that gets no SASS
		}
	default:
		switch {
		case slices.Contains(words, "-E") && strings.HasSuffix(s.Output, ".ii"):
			s.Tool = Preprocess
		case slices.Contains(words, "-c") && strings.HasSuffix(s.Input, ".cudafe1.cpp"):
			s.Tool = Host
		default:
			return nil, errors.New("an unknown step")
		}
	}
	if s.Output == "" {
		return nil, errors.New("a step whose output is not known")
	}
	if s.writes = append(s.writes, s.Output); slices.Contains(words, generateID) {
		s.writes = append(s.writes, s.value(idFile))
	}
	return s, nil
}

// The options with which cudafe++ and cicc agree on a source's module id.
const (
	generateID = "--gen_module_id_file"
	idFile     = "--module_id_file_name"
)

const stubFile = "--stub_file_name"

// connect finds a step's edges from the files that it names. The host compile includes its other inputs.
func (g *Graph) connect(s *Step, writer map[string]*Step) error {
	for _, path := range s.writes {
		if writer[path] != nil {
			return errors.New("a file is written twice")
		}
	}
	for _, word := range s.words {
		if _, file, ok := strings.Cut(word, ",file="); ok {
			word = file
		}
		if w := writer[word]; w != nil && !slices.Contains(s.Needs, w) {
			s.Needs = append(s.Needs, w)
		} else if w == nil && s.Tool != Preprocess && (word == s.Input || strings.HasSuffix(word, ".cubin") && word != s.Output) {
			return errors.New("an input that no step writes")
		}
	}
	if s.Tool == Host {
		s.Needs = append(s.Needs, g.all(Fatbinary)...)
	}
	if s.Tool == Fatbinary { // so that no output comes of PTX that fails its check
		s.Needs = append(s.Needs, slices.DeleteFunc(g.all(Ptxas), func(p *Step) bool { return p.Output != "" })...)
	}
	for _, path := range s.writes {
		writer[path] = s
	}
	g.Steps = append(g.Steps, s)
	return nil
}

// Within reports whether every intermediate file is under a folder, and so goes when that does.
func (g *Graph) Within(dir string) bool {
	return !slices.ContainsFunc(g.Steps[:len(g.Steps)-1], func(s *Step) bool {
		return slices.ContainsFunc(s.writes, func(path string) bool { return !strings.HasPrefix(path, dir+"/") })
	})
}
