package compiler

import (
	"context"
	"fmt"
	"os"
	"slices"

	"archc/archdb"
	"archc/compiler/loss"
	"archc/compiler/pipeline"
	"archc/compiler/rewrite"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/text"
)

// remedy is what becomes of kernels that lose their work on an added architecture.
type remedy string

const (
	keepOwnCode remedy = "keep-own-code" // the line's own code ran on that GPU, and goes on doing so
	leaveOut    remedy = "leave-out"     // the GPU had no code, so the kernels go on failing there
	mark        remedy = "mark"          // the code that the GPU had was no better, so only the verdict changes
)

// lostWork is what one source loses on one added architecture.
type lostWork struct {
	rewrite.Addition
	Source string
	Remedy remedy
	Losses []loss.Loss
}

// changesPlan reports whether editing the PTX would not be enough.
func (l lostWork) changesPlan() bool { return l.Remedy == keepOwnCode || l.ChangesPlanIfLossy }

// comparer holds one source's code for the added architectures against its code for others. It compiles what is not at
// hand, but only if the project's own text differs between the two: CUDA's and PyTorch's headers differ for every
// architecture, and do their work on all.
type comparer struct {
	trial
	source  string
	atHand  map[archdb.Arch]pipeline.DeviceFiles
	modules map[archdb.Arch]*loss.Module // nil for one that does not compile
	texts   *ownTexts
}

func (t trial) comparer(source string, atHand map[archdb.Arch]pipeline.DeviceFiles) *comparer {
	return &comparer{t, source, atHand, map[archdb.Arch]*loss.Module{}, newOwnTexts(t, source, atHand)}
}

// findLostWork never fails a compile that works without it.
func (c *comparer) findLostWork(ctx context.Context) (found []lostWork) {
	defer func() {
		if fault := recover(); fault != nil {
			c.cannotCompare(fmt.Errorf("a bug in archc: %v", fault))
			found = nil
		}
	}()
	for _, added := range c.plan.Comparison.Added {
		if lost := c.lostOn(ctx, added); len(lost.Losses) > 0 {
			found = append(found, lost)
		}
	}
	return found
}

func (c *comparer) lostOn(ctx context.Context, added rewrite.Addition) lostWork {
	comparison := c.plan.Comparison
	lost := lostWork{Addition: added, Source: c.source, Remedy: leaveOut}
	hidesCode := added.Hidden.Capability != 0
	if hidesCode && added.Hidden != added.Arch {
		if module, own := c.pair(ctx, added.Arch, []archdb.Arch{added.Hidden}); len(own) > 0 {
			found := append(loss.Compare(module, own, comparison.IsRelocatable), loss.Lacks(module, own[0])...)
			lost.Losses = c.credible(ctx, found, added.Arch, []archdb.Arch{added.Hidden})
		}
		if len(lost.Losses) > 0 {
			lost.Remedy = keepOwnCode
			return lost
		}
	}
	if hidesCode {
		lost.Remedy = mark
	}
	if comparison.KeepsHollow || hidesCode && len(comparison.Own) > 0 {
		return lost
	}
	others := c.referencesFor(ctx, added.Arch)
	if module, references := c.pair(ctx, added.Arch, others); len(references) > 0 {
		lost.Losses = c.credible(ctx, loss.Compare(module, references, comparison.IsRelocatable), added.Arch, others)
	}
	return lost
}

// credible leaves out the losses that are only inferred, if the project's own text is the same for all the architectures.
func (c *comparer) credible(ctx context.Context, losses []loss.Loss, added archdb.Arch, others []archdb.Arch) []loss.Loss {
	isAlike := func(other archdb.Arch) bool { return c.texts.areAlike(ctx, added, other) }
	if slices.ContainsFunc(losses, loss.Loss.IsInferred) && list.Every(others, isAlike) {
		return slices.DeleteFunc(losses, loss.Loss.IsInferred)
	}
	return losses
}

// referencesFor returns the project's own architectures, or else the newest that compiles.
func (c *comparer) referencesFor(ctx context.Context, added archdb.Arch) []archdb.Arch {
	if own := c.plan.Comparison.Own; len(own) > 0 {
		return own
	}
	for _, newer := range c.plan.Comparison.Newest {
		if newer.Capability <= added.Capability || c.isAlike(ctx, added, newer) {
			break
		}
		if _, references := c.pair(ctx, added, []archdb.Arch{newer}); len(references) > 0 {
			return []archdb.Arch{newer}
		}
	}
	return nil
}

// pair returns an added architecture's code and that of some others, or nothing if they cannot differ in their work.
func (c *comparer) pair(ctx context.Context, added archdb.Arch, others []archdb.Arch) (*loss.Module, []*loss.Module) {
	if list.Every(others, func(other archdb.Arch) bool { return c.isAlike(ctx, added, other) }) {
		return nil, nil
	}
	module := c.module(ctx, added)
	if module == nil { // the compile will say why
		return nil, nil
	}
	var references []*loss.Module
	for _, other := range others {
		if reference := c.module(ctx, other); reference != nil {
			references = append(references, reference)
		}
	}
	return module, references
}

// isAlike spares a compile. Where both are at hand, their code is compared whatever the text.
func (c *comparer) isAlike(ctx context.Context, a, b archdb.Arch) bool {
	if c.atHand[a].PTX != "" && c.atHand[b].PTX != "" {
		return false
	}
	return c.texts.areAlike(ctx, a, b)
}

func (c *comparer) module(ctx context.Context, a archdb.Arch) *loss.Module {
	if module, isKnown := c.modules[a]; isKnown {
		return module
	}
	c.modules[a] = nil
	var ptx []byte
	var err error
	if path := c.atHand[a].PTX; path != "" {
		ptx, err = os.ReadFile(path)
	} else if ptx = c.ptxFor(ctx, c.source, a); ptx == nil {
		return nil
	}
	if err == nil {
		c.modules[a], err = loss.Parse(string(ptx))
	}
	if err != nil {
		c.cannotCompare(err)
	}
	return c.modules[a]
}

func (c *comparer) cannotCompare(cause error) {
	c.shim.warn(fix.Message{
		Text: fmt.Sprintf("%s was not checked for kernels that lose their work: %v", text.Printable(c.source), cause),
		Fix:  fix.Advise("report the source as a bug"),
	})
}

// edited returns the PTX of each architecture with its losses made loud, or marked.
func (c *comparer) edited(found []lostWork) map[archdb.Arch]string {
	texts := map[archdb.Arch]string{}
	for _, lost := range found {
		if module := c.modules[lost.Arch]; lost.Remedy == mark {
			texts[lost.Arch] = module.Marked(lost.Losses)
		} else {
			texts[lost.Arch] = module.Without(lost.Losses, c.plan.Comparison.IsRelocatable)
		}
	}
	return texts
}

// involved lists the architectures that the comparison looks at first.
func involved(c rewrite.Comparison) []archdb.Arch {
	archs := slices.Concat(c.Own, c.Newest[:min(1, len(c.Newest))])
	for _, added := range c.Added {
		archs = append(archs, added.Arch)
		if added.Hidden.Capability != 0 {
			archs = append(archs, added.Hidden)
		}
	}
	return slices.Compact(slices.SortedFunc(slices.Values(archs), archdb.Arch.Compare))
}
