package pipeline

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"archc/internal/list"
	"archc/internal/text"
)

var assignment = text.Pattern(`^[A-Za-z_]\w*=`)

// Parse reads what `nvcc --dryrun` printed. Every line must be accounted for.
func Parse(dryRun string) (*Graph, error) {
	g := &Graph{}
	for line := range strings.Lines(dryRun) {
		command, isPlan := strings.CutPrefix(strings.TrimSuffix(line, "\n"), "#$ ")
		depfile, isDepend := strings.CutPrefix(command, "-- Filter Dependencies -- > ")
		switch {
		case strings.HasPrefix(line, "nvcc warning"):
			g.Warnings += line
		case !isPlan:
			return nil, fmt.Errorf("a line that is no step: %s", command)
		case assignment().MatchString(command) && len(g.Steps) == 0:
			g.Env = append(g.Env, command)
		case isDepend:
			step := &Step{Tool: Depend, Reads: g.outputsOf(Preprocess), Writes: []string{depfile}, Output: depfile}
			g.Steps = append(g.Steps, step)
		case strings.HasPrefix(command, "rm ") && strings.Contains(command, "tmpxft_"):
			// The temporary folder goes as a whole.
		default:
			if err := g.add(command); err != nil {
				return nil, fmt.Errorf("%w: %s", err, command)
			}
		}
	}
	if !g.isOneSource() {
		return nil, errors.New("it is not the plan of one CUDA source")
	}
	g.connect()
	return g, nil
}

func (g *Graph) outputsOf(tool Tool) []string {
	return list.Map(g.all(tool), func(s *Step) string { return s.Output })
}

func (g *Graph) isOneSource() bool {
	if g.count(Fatbinary) != 1 || g.count(Cicc) == 0 || g.count(FrontEnd) > 1 || g.count(Host) > 1 {
		return false
	}
	last := g.last().Tool
	return last == Host || last == Fatbinary
}

// add appends the step for a command.
func (g *Graph) add(command string) error {
	args, err := splitCommand(command, g.Env)
	if err != nil {
		return err
	}
	if len(args) == 0 {
		return errNotPlain
	}
	s := &Step{Args: args}
	if err := s.identify(); err != nil {
		return err
	}
	if slices.ContainsFunc(s.Writes, g.writes) {
		return errors.New("a file is written twice")
	}
	for _, arg := range args {
		if _, file, ok := strings.Cut(arg, ",file="); ok { // one of fatbinary's images
			arg = file
		}
		if g.writes(arg) {
			s.Reads = append(s.Reads, arg)
		} else if s.isIntermediateInput(arg) {
			return errors.New("an input that no step writes")
		}
	}
	if s.Tool == Host { // it also includes the fatbin and the stubs
		s.Reads = append(s.Reads, g.outputsOf(Fatbinary)...)
		for _, cicc := range list.Filter(g.Steps, g.writesHostStubs) {
			s.Reads = append(s.Reads, cicc.value(stubFile))
		}
	}
	g.Steps = append(g.Steps, s)
	return nil
}

func (g *Graph) writes(path string) bool {
	return slices.ContainsFunc(g.Steps, func(s *Step) bool { return slices.Contains(s.Writes, path) })
}

// writesHostStubs reports whether a step is the cicc whose stubs the host side includes.
func (g *Graph) writesHostStubs(s *Step) bool {
	front, ok := g.only(FrontEnd)
	return ok && s.Tool == Cicc && filepath.Base(s.value(stubFile)) == front.value(stubFile)
}

// isIntermediateInput reports whether an argument is a file that an earlier step must have written.
func (s *Step) isIntermediateInput(arg string) bool {
	if s.Tool == Preprocess || arg == "" {
		return false
	}
	readsCubin := strings.HasSuffix(arg, ".cubin") && arg != s.Output
	return arg == s.Input || readsCubin
}

// identify sets a step's tool, input and outputs from its arguments. It knows a file by its option or its ending, never
// by its place, since each version of nvcc puts new flags between them.
func (s *Step) identify() error {
	s.Tool = Tool(filepath.Base(s.Args[0]))
	s.label = s.value("-arch")
	s.Output = s.lastValue("-o")
	switch hostSource := s.lastEndingIn(".cudafe1.cpp"); {
	case s.Tool == FrontEnd:
		s.Input = s.lastEndingIn(".ii")
		s.Output = s.value(cFile)
	case s.Tool == Fatbinary:
		s.Output = cmp.Or(s.value("--embedded-fatbin"), s.value("--create"))
	case s.Tool == Cicc:
		s.Input = s.lastEndingIn(".ii")
		besidesPTX := list.Map([]string{stubFile, cFile, deviceFile, "-olto"}, s.value)
		s.Writes = without(besidesPTX, "")
	case s.Tool == Ptxas:
		s.Input = s.lastEndingIn(".ptx")
	case s.has("-E") && strings.HasSuffix(s.Output, ".ii"):
		s.Tool = Preprocess
		s.label = s.value("-D__CUDA_ARCH__")
	case s.has("-c") && hostSource != "":
		s.Tool = Host
		s.Input = hostSource
	default:
		return errors.New("an unknown step")
	}
	switch {
	case s.Input == "" && s.Tool != Preprocess && s.Tool != Fatbinary:
		return errors.New("a step whose input is not known")
	case s.Output == "" && s.Tool == Ptxas && strings.HasPrefix(s.label, "compute_"): // it only checks the PTX
		return nil
	case s.Output == "":
		return errors.New("a step whose output is not known")
	}
	s.Writes = append(s.Writes, s.Output)
	if s.has(generateID) {
		s.Writes = append(s.Writes, s.value(idFile))
	}
	return nil
}
