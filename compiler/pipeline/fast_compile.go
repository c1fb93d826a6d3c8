package pipeline

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"archc/archdb"
	"archc/compiler/trim"
	"archc/internal/list"
)

// deviceCompile is the cicc step of one virtual architecture, and what `fast` adds to it.
type deviceCompile struct {
	trim.Source
	cicc, preprocess *Step
	trim, trial      *Step
	held             bool // its trial may yet replace it
}

// deviceCompiles finds a graph's device compiles. An error says why `fast` has to step aside.
func deviceCompiles(g *Graph, scratch string) ([]*deviceCompile, error) {
	var compiles []*deviceCompile
	for i, cicc := range g.all(Cicc) {
		code, hasArch := archdb.ParseCode(cicc.value("-arch"))
		preprocess, hasSource := list.Find(cicc.Needs, func(s *Step) bool { return s.Tool == Preprocess })
		repeated := slices.ContainsFunc(compiles, func(c *deviceCompile) bool { return c.Arch == code.Arch })
		prefix := filepath.Join(scratch, fmt.Sprint("trimmed.", i))
		trial, canTry := trialOf(cicc, prefix)
		if err := needsAllDeclarations(cicc); err != nil {
			return nil, err
		}
		if !hasArch || !hasSource || repeated || !canTry {
			return nil, errUnusual
		}
		c := &deviceCompile{cicc: cicc, preprocess: preprocess, trial: trial}
		c.Arch = code.Arch
		// The host side takes a module id or stubs from some compiles. Those must see the untrimmed source.
		c.Witness = cicc.has(generateID) || slices.ContainsFunc(g.all(FrontEnd), cicc.writesStubOf)
		c.trim = &Step{
			Tool: Trim, label: cicc.label, Input: cicc.Input, Reads: []string{cicc.Input}, Writes: []string{trial.Input},
			Needs: []*Step{preprocess}, do: c.trimSource, optional: true,
		}
		compiles = append(compiles, c)
	}
	return compiles, nil
}

var errUnusual = errors.New("an unusual plan")

// needsAllDeclarations says why a cicc's output would change with declarations that nothing uses, if it would.
func needsAllDeclarations(cicc *Step) error {
	switch {
	case cicc.has("-g"):
		return errors.New("device debugging")
	case filepath.Ext(cicc.Output) != ".ptx" || cicc.has("-olto"):
		return errors.New("link-time optimisation")
	}
	return nil
}

// trialOf returns cicc's step with the trimmed source for its input, and every output under a name of its own.
func trialOf(cicc *Step, prefix string) (*Step, bool) {
	trial := cicc
	for _, file := range []struct{ old, ending string }{
		{cicc.Input, ".ii"}, {cicc.Output, ".ptx"}, {cicc.value(stubFile), ".stub.c"},
		{cicc.value("--gen_c_file_name"), ".c"}, {cicc.value("--gen_device_file_name"), ".gpu"},
	} {
		var ok bool
		if trial, ok = trial.withFile(file.old, prefix+file.ending); !ok {
			return nil, false
		}
	}
	trial = readingID(trial)
	trial.Tool, trial.guess, trial.optional = Trial, nil, true
	return trial, true
}

// readingID returns a step that takes the module id of the untrimmed compile, and makes none: it may be a random one.
func readingID(s *Step) *Step {
	c := s.edited()
	if id := s.value(idFile); s.has(generateID) {
		c.Args = list.Filter(c.Args, func(arg string) bool { return arg != generateID })
		c.Writes = list.Filter(c.Writes, func(path string) bool { return path != id })
		c.Reads = append(c.Reads, id)
	}
	return c
}

func (c *deviceCompile) trimSource() error {
	return trimFile(c.cicc.Input, c.trial.Input, func(source []byte) (trimmed []byte, err error) {
		trimmed, c.Shape, err = trim.Trim(source, VendorTest())
		return trimmed, err
	})
}

func trimFile(from, to string, trim func([]byte) ([]byte, error)) (err error) {
	defer func() { // a fault in the parser must not break a build that works without it
		if fault := recover(); fault != nil {
			err = fmt.Errorf("a bug in archc: %v", fault)
		}
	}()
	source, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	if source, err = trim(source); err != nil {
		return err
	}
	return os.WriteFile(to, source, 0o600)
}

// resultOf reads what a finished run of cicc left.
func resultOf(cicc *Step, p progress) trim.Result {
	o, _ := p.finished(cicc)
	ptx, errPTX := os.ReadFile(cicc.Output)
	stubs, errStubs := os.ReadFile(cicc.value(stubFile))
	return trim.Result{OK: o.status.OK() && errPTX == nil && errStubs == nil, PTX: ptx, Stub: stubs, Diagnostics: o.stderr}
}
