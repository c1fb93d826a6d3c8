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
		dependencyFile, isDepend := strings.CutPrefix(command, "-- Filter Dependencies -- > ")
		switch {
		case !isPlan && strings.HasPrefix(line, "nvcc warning"):
			g.Warnings += line
		case !isPlan:
			return nil, fmt.Errorf("a line that is no step: %s", command)
		case assignment().MatchString(command) && len(g.Steps) == 0:
			g.Env = append(g.Env, command)
		case isDepend:
			g.Steps = append(g.Steps, &Step{Tool: Depend, Reads: outputs(g.all(Preprocess)), Writes: []string{dependencyFile}, Output: dependencyFile})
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

func outputs(steps []*Step) []string {
	return list.Map(steps, func(s *Step) string { return s.Output })
}

func (g *Graph) isOneSource() bool {
	return len(g.all(Fatbinary)) == 1 && len(g.all(Cicc)) > 0 && len(g.all(FrontEnd)) <= 1 && len(g.all(Host)) <= 1 &&
		(g.last().Tool == Host || g.last().Tool == Fatbinary)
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
	if s.Reads, err = g.readBy(s); err != nil {
		return err
	}
	g.Steps = append(g.Steps, s)
	return nil
}

func (g *Graph) writes(path string) bool {
	return slices.ContainsFunc(g.Steps, func(s *Step) bool { return slices.Contains(s.Writes, path) })
}

// readBy lists the files of earlier steps that a step names. The host compile also includes the fatbin and the stubs.
func (g *Graph) readBy(s *Step) ([]string, error) {
	var reads []string
	for _, arg := range s.Args {
		if _, file, ok := strings.Cut(arg, ",file="); ok {
			arg = file
		}
		isIntermediate := s.Tool != Preprocess && (arg == s.Input && arg != "" || strings.HasSuffix(arg, ".cubin") && arg != s.Output)
		if g.writes(arg) {
			reads = append(reads, arg)
		} else if isIntermediate {
			return nil, errors.New("an input that no step writes")
		}
	}
	if s.Tool != Host {
		return reads, nil
	}
	reads = append(reads, outputs(g.all(Fatbinary))...)
	for _, cicc := range g.all(Cicc) {
		if slices.ContainsFunc(g.all(FrontEnd), cicc.writesStubOf) {
			reads = append(reads, cicc.value(stubFile))
		}
	}
	return reads, nil
}

// identify sets a step's tool, input and outputs from its arguments. It knows a file by its option or its ending, never
// by its place, since each version of nvcc puts new flags between them.
func (s *Step) identify() error {
	s.Tool, s.label = Tool(filepath.Base(s.Args[0])), s.value("-arch")
	s.Output = s.lastValue("-o")
	switch {
	case s.Tool == FrontEnd:
		s.Input, s.Output = s.lastEndingIn(".ii"), s.value("--gen_c_file_name")
	case s.Tool == Fatbinary:
		s.Output = cmp.Or(s.value("--embedded-fatbin"), s.value("--create"))
	case s.Tool == Cicc:
		s.Input, s.Writes = s.lastEndingIn(".ii"), s.sideOutputs()
	case s.Tool == Ptxas:
		s.Input = s.lastEndingIn(".ptx")
	case s.has("-E") && strings.HasSuffix(s.Output, ".ii"):
		s.Tool, s.label = Preprocess, s.value("-D__CUDA_ARCH__")
	case s.has("-c") && s.lastEndingIn(hostSourceEnding) != "":
		s.Tool, s.Input = Host, s.lastEndingIn(hostSourceEnding)
	default:
		return errors.New("an unknown step")
	}
	onlyChecksPTX := s.Tool == Ptxas && s.Output == "" && strings.HasPrefix(s.label, "compute_")
	switch {
	case s.Input == "" && s.Tool != Preprocess && s.Tool != Fatbinary:
		return errors.New("a step whose input is not known")
	case onlyChecksPTX:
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

const hostSourceEnding = ".cudafe1.cpp"

// sideOutputs lists what cicc writes besides its PTX.
func (s *Step) sideOutputs() []string {
	paths := list.Map([]string{stubFile, "--gen_c_file_name", "--gen_device_file_name", "-olto"}, s.value)
	return list.Filter(paths, func(path string) bool { return path != "" })
}
