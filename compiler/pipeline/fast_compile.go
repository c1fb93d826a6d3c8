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
	cicc, preprocess  *Step
	trim, trimmedCicc *Step
	held              bool // its trimmed compile may yet replace it
}

// deviceCompiles finds a graph's device compiles. An error says why `fast` has to step aside.
func deviceCompiles(g *Graph, scratch string) ([]*deviceCompile, error) {
	var compiles []*deviceCompile
	for i, cicc := range g.all(Cicc) {
		code, hasArch := archdb.ParseCode(cicc.label)
		preprocess, hasSource := list.Find(cicc.Needs, func(s *Step) bool { return s.Tool == Preprocess })
		repeated := slices.ContainsFunc(compiles, func(c *deviceCompile) bool { return c.Arch == code.Arch })
		prefix := filepath.Join(scratch, fmt.Sprint("trimmed.", i))
		trimmedCicc, canTry := onTrimmedSource(cicc, prefix)
		if err := needsAllDeclarations(cicc); err != nil {
			return nil, err
		}
		if !hasArch || !hasSource || repeated || !canTry {
			return nil, errUnusual
		}
		c := &deviceCompile{cicc: cicc, preprocess: preprocess, trimmedCicc: trimmedCicc}
		c.Arch = code.Arch
		// The host side takes a module id or stubs from some compiles. Those must see the untrimmed source.
		c.Witness = cicc.has(generateID) || g.writesHostStubs(cicc)
		c.trim = trimStep(cicc, trimmedCicc.Input, c.trimSource)
		c.trim.Needs = []*Step{preprocess}
		c.trim.optional = true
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

// onTrimmedSource returns cicc's step with the trimmed source for its input, and every output under a name of its own.
func onTrimmedSource(cicc *Step, prefix string) (*Step, bool) {
	trimmedCicc := cicc
	for _, file := range []struct{ old, ending string }{
		{cicc.Input, ".ii"}, {cicc.Output, ".ptx"}, {cicc.value(stubFile), ".stub.c"},
		{cicc.value(cFile), ".c"}, {cicc.value(deviceFile), ".gpu"},
	} {
		var ok bool
		if trimmedCicc, ok = trimmedCicc.withFile(file.old, prefix+file.ending); !ok {
			return nil, false
		}
	}
	trimmedCicc = readingID(trimmedCicc)
	trimmedCicc.Tool, trimmedCicc.guess, trimmedCicc.optional = TrimmedCicc, nil, true
	return trimmedCicc, true
}

// readingID returns a step that takes the module id of the untrimmed compile, and makes none: it may be a random one.
func readingID(s *Step) *Step {
	c := s.clone()
	if id := s.value(idFile); s.has(generateID) {
		c.Args = without(c.Args, generateID)
		c.Writes = without(c.Writes, id)
		c.Reads = append(c.Reads, id)
	}
	return c
}

func (c *deviceCompile) trimSource() error {
	return trimFile(c.cicc.Input, c.trimmedCicc.Input, func(source []byte) (trimmed []byte, err error) {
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
	ok := o.status.OK() && errPTX == nil && errStubs == nil
	return trim.Result{OK: ok, PTX: ptx, Stub: stubs, Diagnostics: o.stderr}
}
