package pipeline

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync/atomic"

	"archc/compiler/trim"
	"archc/internal/policy"
	"archc/internal/process"
	"archc/internal/record"
	"archc/internal/text"
)

// runMax compiles from trimmed sources alone. If anything fails, it says nothing and runs nvcc's own steps, so that
// every error that the user sees is nvcc's.
func (j Job) runMax(ctx context.Context, g *Graph) (Result, error) {
	j.Fast = policy.FastOff
	t, err := j.trimBothSides(g, trim.Light)
	if err != nil {
		return j.runInstead(ctx, g, steppedAside(err.Error()))
	}
	var stdout, stderr bytes.Buffer
	quiet := j
	quiet.Stdout, quiet.Stderr = &stdout, &stderr
	tried, err := quiet.run(ctx, t.Graph)
	_, isStopped := process.Interrupted(ctx)
	mayBeTrimmersFault := t.wasHeavy.Load() && !isStopped && tried.Failed != Compare
	if !tried.Status.OK() && mayBeTrimmersFault {
		result, err := j.runInstead(ctx, g, fellBack(tried.Failed, stderr.Bytes()))
		return result.after(tried), err
	}
	_, _ = stdout.WriteTo(j.Stdout)
	_, _ = stderr.WriteTo(j.Stderr)
	tried.Fast = steppedAside("a light source")
	if t.wasHeavy.Load() {
		tried.Fast = record.Fast{Outcome: record.Used, Trimmed: g.count(Cicc)}
	}
	return tried, err
}

// runInstead runs nvcc's own steps, and notes why `max` was not used.
func (j Job) runInstead(ctx context.Context, g *Graph, why record.Fast) (Result, error) {
	result, err := j.run(ctx, g)
	result.Fast = why
	return result, err
}

func steppedAside(why string) record.Fast { return record.Fast{Outcome: record.SteppedAside, Why: why} }

var firstError = text.Pattern(`(?m)^(archc: |.*\berror\b).{0,300}`)

func fellBack(failed Tool, stderr []byte) record.Fast {
	why := fmt.Sprintf("%s fails on the trimmed source", failed)
	switch failed {
	case Trim:
		why = "the source cannot be trimmed"
	case Host:
		why = "the host compiler fails on the trimmed source"
	}
	return record.Fast{Outcome: record.FellBack, Why: why, Error: text.Printable(string(firstError().Find(stderr)))}
}

// trimmedGraph has a Trim step between each preprocessor and its front end.
type trimmedGraph struct {
	*Graph
	light    int // a smaller source is left as it is
	wasHeavy atomic.Bool
}

// trimBothSides returns the graph that `max` runs. An error says why it has to step aside.
func (j Job) trimBothSides(g *Graph, light int) (*trimmedGraph, error) {
	if j.Keep {
		return nil, errors.New("the intermediate files are kept")
	}
	if slices.ContainsFunc(g.Steps, emitsUnusedCode) {
		return nil, errors.New("unused functions are kept")
	}
	t := &trimmedGraph{light: light}
	changed := map[*Step][]*Step{}
	for i, front := range slices.Concat(g.all(Cicc), g.all(FrontEnd)) {
		if err := needsAllDeclarations(front); err != nil && front.Tool == Cicc {
			return nil, err
		}
		s, ok := front.withFile(front.Input, filepath.Join(j.Scratch, fmt.Sprintf("trimmed.%d.ii", i)))
		if !ok || !slices.ContainsFunc(front.Needs, func(s *Step) bool { return s.Tool == Preprocess }) {
			return nil, errUnusual
		}
		trimOne := trim.TrimForHost
		if front.Tool == Cicc {
			trimOne = trim.TrimForDevice
			s.check = callsNoEmptied
		}
		trimming := trimStep(front, s.Input, func() error { return t.trim(front.Input, s.Input, trimOne) })
		changed[front] = []*Step{trimming, s}
	}
	t.Graph = g.replace(changed)
	return t, nil
}

// trimStep returns the step that trims the input of a front end.
func trimStep(front *Step, output string, do func() error) *Step {
	return &Step{
		Tool: Trim, label: front.label, do: do,
		Input: front.Input, Reads: []string{front.Input}, Writes: []string{output},
	}
}

func emitsUnusedCode(s *Step) bool {
	return slices.ContainsFunc(s.Args, func(arg string) bool {
		return strings.HasPrefix(arg, "-fkeep-") || arg == "-femit-all-decls" || arg == "--keep-device-functions"
	})
}

func (t *trimmedGraph) trim(from, to string, how func([]byte, func(string) bool) ([]byte, error)) error {
	if sizeOf(from) < t.light {
		return os.Symlink(from, to)
	}
	t.wasHeavy.Store(true)
	defer debug.FreeOSMemory() // the budget counts a waiting shim as small
	return trimFile(from, to, func(source []byte) ([]byte, error) { return how(source, VendorTest()) })
}

// callsNoEmptied fails if a cicc's PTX calls a function whose body the trimmer has emptied.
func callsNoEmptied(cicc *Step) error {
	ptx, err := os.ReadFile(cicc.Output)
	if err == nil && trim.CallsEmptied(ptx) {
		return errors.New("the device code calls a host function")
	}
	return err
}
