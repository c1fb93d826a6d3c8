package pipeline

import (
	"os"
	"runtime/debug"
	"slices"

	"archc/archdb"
	"archc/compiler/trim"
	"archc/internal/list"
	"archc/internal/policy"
	"archc/internal/record"
)

// fast is the advisor that replaces cicc's runs with runs on trimmed source. It holds them back, and goes through
// four stages: trim, choose, try and judge. Any stage may end it by letting them go, which leaves the ordinary
// compile. Under "check" none is held, and every one is compared.
type fast struct {
	job      Job
	compiles []*deviceCompile
	classes  []trim.Class

	awaited   []*Step
	nextStage func(progress) // runs when the awaited steps are done
	pending   advice
	result    record.Fast
}

func newFast(job Job, g *Graph) *fast {
	f := &fast{job: job}
	if job.Fast != policy.FastOn && job.Fast != policy.FastCheck {
		return f
	}
	compiles, err := deviceCompiles(g, job.Scratch)
	switch {
	case g.count(Cicc) == 1 && !f.checks():
		f.end(record.SteppedAside, "one architecture")
	case job.Keep:
		f.end(record.SteppedAside, "the intermediate files are kept")
	case err != nil:
		f.end(record.SteppedAside, err.Error())
	default:
		f.begin(compiles)
	}
	return f
}

func (f *fast) applies() bool { return len(f.compiles) > 0 }

func (f *fast) checks() bool { return f.job.Fast == policy.FastCheck }

func (f *fast) begin(compiles []*deviceCompile) {
	f.compiles = compiles
	for _, c := range compiles {
		c.held = !c.Witness && !f.checks()
		if c.Witness { // the others wait for it
			f.pending.urgent = append(f.pending.urgent, c.cicc)
		}
	}
	f.await(f.trim, compiles[0].preprocess)
}

func (f *fast) advise(p progress) advice {
	if p.hasFailed() { // nvcc's own steps say which error comes first
		f.nextStage = nil
		f.holdOnly(nil)
	}
	isDone := func(s *Step) bool {
		_, ok := p.finished(s)
		return ok
	}
	for f.nextStage != nil && list.Every(f.awaited, isDone) {
		stage := f.nextStage
		f.nextStage = nil
		stage(p)
	}
	a := f.pending
	f.pending = advice{}
	for _, c := range f.compiles {
		if c.held {
			a.held = append(a.held, c.cicc)
		}
	}
	return a
}

func (f *fast) await(stage func(progress), steps ...*Step) { f.nextStage, f.awaited = stage, steps }

func (f *fast) of(arch archdb.Arch) *deviceCompile {
	c, _ := list.Find(f.compiles, func(c *deviceCompile) bool { return c.Arch == arch })
	return c
}

// holdOnly lets go of all compiles but those that the classes are to replace.
func (f *fast) holdOnly(classes []trim.Class) {
	members := slices.Concat(classes...)
	for _, c := range f.compiles {
		isReplaced := func(m trim.Source) bool { return m.Arch == c.Arch && !m.Witness }
		c.held = c.held && slices.ContainsFunc(members, isReplaced)
	}
}

func (f *fast) end(outcome record.FastOutcome, why string) {
	f.holdOnly(nil)
	f.result.Outcome, f.result.Why = outcome, why
}

// trim starts the trimming, if the first preprocessed source is heavy.
func (f *fast) trim(progress) {
	if sizeOf(f.compiles[0].cicc.Input) < trim.Light && !f.checks() {
		f.end(record.SteppedAside, "a light source")
		return
	}
	var trims []*Step
	for _, c := range f.compiles {
		f.pending.added = append(f.pending.added, helper{c.trim, c.cicc})
		trims = append(trims, c.trim)
	}
	f.await(f.choose, trims...)
}

// choose sorts the architectures into classes, and lets each class's witness go.
func (f *fast) choose(p progress) {
	debug.FreeOSMemory() // the budget counts a waiting shim as small
	var sources []trim.Source
	for _, c := range f.compiles {
		if o, _ := p.finished(c.trim); o.err != nil {
			f.end(record.FellBack, "the source cannot be trimmed: "+o.err.Error())
			return
		}
		sources = append(sources, c.Source)
	}
	f.classes = trim.Classify(sources)
	why := "too little can be trimmed"
	if len(f.classes) > 1 {
		why = "its branches on __CUDA_ARCH__ need too many witnesses"
	}
	if !f.keepPaying(why, func(trim.Class) int { return 0 }) {
		return
	}
	var witnesses []*Step
	for _, m := range slices.Concat(f.classes...) {
		if m.Witness || f.checks() {
			witnesses = append(witnesses, f.of(m.Arch).cicc)
		}
	}
	f.await(f.try, witnesses...)
}

// keepPaying drops the classes that would gain nothing, and reports whether any is left.
func (f *fast) keepPaying(why string, ptxSize func(trim.Class) int) bool {
	f.classes = list.Filter(f.classes, func(c trim.Class) bool { return f.checks() || c.Pays(ptxSize(c)) })
	f.holdOnly(f.classes)
	if len(f.classes) == 0 {
		f.end(record.SteppedAside, why)
	}
	return len(f.classes) > 0
}

// try compiles the trimmed sources. The witnesses are done, so the real module id is there for them.
func (f *fast) try(progress) {
	ptxSize := func(c trim.Class) int { return sizeOf(f.of(c.Witness()).cicc.Output) }
	if !f.keepPaying("its kernels outweigh its headers", ptxSize) {
		return
	}
	witnesses := f.awaited
	var trimmedCiccs []*Step
	for _, m := range slices.Concat(f.classes...) {
		c := f.of(m.Arch)
		c.trimmedCicc.Needs = slices.Concat(witnesses, c.cicc.Needs, []*Step{c.trim})
		f.pending.added = append(f.pending.added, helper{c.trimmedCicc, c.cicc})
		trimmedCiccs = append(trimmedCiccs, c.trimmedCicc)
	}
	if f.checks() {
		f.await(f.report, trimmedCiccs...)
	} else {
		f.await(f.judge, trimmedCiccs...)
	}
}

// compare judges every class against the untrimmed compiles of its witnesses, or of all its members.
func (f *fast) compare(p progress, all bool) error {
	for _, class := range f.classes {
		trimmed, untrimmed := trim.Results{}, trim.Results{}
		for _, m := range class {
			c := f.of(m.Arch)
			trimmed[m.Arch] = resultOf(c.trimmedCicc, p)
			if all || m.Witness {
				untrimmed[m.Arch] = resultOf(c.cicc, p)
			}
		}
		if err := class.Judge(trimmed, untrimmed); err != nil {
			return err
		}
	}
	return nil
}

// judge puts the trimmed compiles in the place of the held compiles, if the witnesses agree.
func (f *fast) judge(p progress) {
	if err := f.compare(p, false); err != nil {
		f.end(record.FellBack, err.Error())
		return
	}
	var replaced []replacement
	for _, class := range f.classes {
		witness, _ := p.finished(f.of(class.Witness()).cicc)
		for _, m := range class {
			c := f.of(m.Arch)
			if !c.held {
				continue
			}
			if err := os.Rename(c.trimmedCicc.Output, c.cicc.Output); err != nil {
				f.end(record.FellBack, err.Error())
				return
			}
			replaced = append(replaced, replacement{step: c.cicc, by: c.trimmedCicc, stderr: witness.stderr})
		}
	}
	f.pending.replaced, f.result.Trimmed = replaced, len(replaced)
	f.end(record.Used, "")
}

// report takes judge's place under "check", and replaces nothing.
func (f *fast) report(p progress) {
	if err := f.compare(p, false); err != nil {
		f.end(record.FellBack, err.Error())
		f.job.warnOfSource(
			err.Error()+"; under fast = true the witness sees that, and the source is compiled the ordinary way", "")
		return
	}
	if err := f.compare(p, true); err != nil {
		f.end(record.Differs, err.Error())
		f.job.warnOfSource(err.Error()+", and the witness would not see it; this build has nvcc's own result",
			"leave fast = false for this project, and report the source as a bug")
		return
	}
	f.result.Trimmed = len(f.compiles)
	f.end(record.Same, "")
}
