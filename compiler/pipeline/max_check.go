package pipeline

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"

	"archc/compiler/trim"
	"archc/internal/fix"
	"archc/internal/policy"
	"archc/internal/process"
	"archc/internal/record"
	"archc/internal/text"
)

// runCheck compiles the ordinary way with every architecture a witness, which proves `fast = true`. Then it proves
// `max`.
func (j Job) runCheck(ctx context.Context, g *Graph) (Result, error) {
	result, err := j.run(ctx, g)
	if err != nil || !result.Status.OK() {
		return result, err
	}
	proof := j.proveMax(ctx, g)
	if stopped, ok := process.Interrupted(ctx); ok {
		result.Status = stopped
		return result, nil
	}
	result.Steps = record.Join(result.Steps, proof.Steps)
	result.Fast.Max = &proof.Fast
	switch proof.Fast.Outcome {
	case record.FellBack:
		j.warnOfSource(proof.Fast.Why+`; under fast = "max" it is then compiled the ordinary way`, "")
	case record.Differs:
		j.warnOfSource(
			`under fast = "max", `+proof.Fast.Why+", and nothing would see it; this build has nvcc's own result",
			`do not set fast = "max" for this project, and report the source as a bug`)
	}
	return result, nil
}

// warnOfSource gives a warning about the job's source, with the advice of its fix if it has one.
func (j Job) warnOfSource(problem, advice string) {
	j.Warn(fix.Problem{Text: text.Printable(j.Dependencies.Source) + ": " + problem, Fix: fix.Fix{Advice: advice}})
}

// proveMax compares what the trimmed sources give with what the ordinary steps, which have just run, gave. It writes
// only under the scratch folder.
func (j Job) proveMax(ctx context.Context, g *Graph) Result {
	var stderr bytes.Buffer
	j.Fast = policy.FastOff
	j.Stdout, j.Stderr = io.Discard, &stderr
	t, err := j.trimBothSides(g, 0)
	if err != nil {
		return Result{Fast: steppedAside(err.Error())}
	}
	last := t.last()
	trimmed, canRedirect := forComparison(last, filepath.Join(j.Scratch, "proof.trimmed"+filepath.Ext(last.Output)))
	if !canRedirect {
		return Result{Fast: steppedAside(errUnusual.Error())}
	}
	var result Result
	wanted := g.last().Output
	if last.Tool == Host {
		whole, _ := forComparison(last, filepath.Join(j.Scratch, "proof.whole.o"))
		whole.Needs = nil
		wanted = whole.Output
		result, err = j.run(ctx, &Graph{Steps: []*Step{whole}, Env: g.Env})
		if err != nil || !result.Status.OK() {
			return Result{Fast: steppedAside("the host code cannot be compiled for a comparison")}.after(result)
		}
	}
	changed := map[*Step][]*Step{}
	for _, s := range t.Steps {
		switch {
		case s == last:
			changed[s] = []*Step{trimmed}
		case s.Tool == Preprocess, s.Tool == Depend: // their files are there, and __TIME__ would change
			changed[s] = nil
		default:
			changed[s] = []*Step{readingID(s)}
		}
	}
	tried, err := j.run(ctx, t.replace(changed))
	result = tried.after(result)
	if err != nil || !tried.Status.OK() {
		result.Fast = fellBack(tried.Failed, stderr.Bytes())
	} else if err := compareOutputs(last.Tool, wanted, trimmed.Output); err != nil {
		result.Fast = record.Fast{Outcome: record.Differs, Why: text.Printable(err.Error())}
	} else {
		result.Fast = record.Fast{Outcome: record.Same, Trimmed: g.count(Cicc)}
	}
	return result
}

// forComparison returns a last step that writes elsewhere. The host compiler's choices of what to inline depend on the
// whole source, so its step does not optimise.
func forComparison(last *Step, output string) (*Step, bool) {
	s, ok := last.withFile(last.Output, output)
	if ok && s.Tool == Host {
		s.Args = slices.Insert(s.Args, len(s.Args)-2, trim.Flags...)
	}
	return s, ok
}

func compareOutputs(tool Tool, wanted, trimmed string) error {
	want, errWant := os.ReadFile(wanted)
	got, errGot := os.ReadFile(trimmed)
	switch err := errors.Join(errWant, errGot); {
	case err != nil:
		return err
	case tool == Host:
		return trim.Compare(want, got)
	case !slices.Equal(want, got):
		return errors.New("the device code differs")
	}
	return nil
}
