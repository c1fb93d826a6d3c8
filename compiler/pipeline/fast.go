package pipeline

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync/atomic"

	"archc/archdb"
	"archc/archdb/policy"
	"archc/compiler/frontend"
	"archc/compiler/record"
)

// deviceCompile is the cicc step of one virtual architecture, and what `fast` adds to it.
type deviceCompile struct {
	*task
	frontend.Source
	preprocess *task
	trimmed    string // the start of its files' names
	trial      *task  // the compile of its trimmed source, if there is one
}

// fast replaces cicc's runs with runs on trimmed source. It holds them back, and goes through stages: weigh,
// choose, try and judge. Any stage may end it by letting them go, which leaves the ordinary compile. Under "check"
// none is held, and every one is compared.
type fast struct {
	*run
	compiles []*deviceCompile
	classes  []frontend.Class
	awaited  []*task
	then     func()
	heavy    atomic.Bool // read by the steps
}

func (f *fast) checks() bool { return f.Fast == policy.FastCheck }

func (f *fast) of(arch archdb.Arch) *deviceCompile {
	return f.compiles[slices.IndexFunc(f.compiles, func(c *deviceCompile) bool { return c.Arch == arch })]
}

// tuning has glibc, from 2.35 on, ask for huge pages, which many kernels give only on request. A heavy source's
// compilers take less time with them, and a light one's more. The user's own setting comes later, and so wins.
func (f *fast) tuning(t *task) []string {
	if f == nil || !f.heavy.Load() && sizeOf(t.Input) < frontend.Light {
		return nil
	}
	return []string{"GLIBC_TUNABLES=glibc.malloc.hugetlb=1"}
}

// startFast is called before any shortcut has changed the tasks' needs.
func (r *run) startFast() {
	f := &fast{run: r}
	if err := f.findCompiles(); err != nil {
		f.end(record.SteppedAside, err.Error())
		return
	}
	for _, c := range f.compiles {
		if c.held = !c.Witness && !f.checks(); c.Witness {
			c.rank += weights[Cicc] // the others wait for it
		}
	}
	r.fast = f
	f.await(f.weigh, f.compiles[0].preprocess)
}

func (f *fast) findCompiles() error {
	ciccs := f.byTool(Cicc)
	switch {
	case len(ciccs) == 1 && !f.checks():
		return errors.New("one architecture")
	case f.Keep:
		return errors.New("the intermediate files are kept")
	}
	for i, t := range ciccs {
		code, ok := archdb.ParseCode(t.value("-arch"))
		preprocess := slices.IndexFunc(t.needs, func(n *task) bool { return n.Tool == Preprocess })
		switch {
		case slices.Contains(t.words, "-g"):
			return errors.New("device debugging")
		case filepath.Ext(t.Output) != ".ptx" || slices.Contains(t.words, "-olto"):
			return errors.New("link-time optimisation")
		case !ok || preprocess < 0 || slices.ContainsFunc(f.compiles, func(c *deviceCompile) bool { return c.Arch == code.Arch }):
			return errors.New("an unusual plan")
		}
		c := &deviceCompile{task: t, preprocess: t.needs[preprocess], trimmed: filepath.Join(f.Scratch, fmt.Sprint("trimmed.", i))}
		c.Arch = code.Arch
		// What the host side takes from a compile, its module id or its stubs, comes of untrimmed source.
		c.Witness = slices.Contains(t.words, generateID) || slices.ContainsFunc(f.byTool(FrontEnd), t.writesStubOf)
		f.compiles = append(f.compiles, c)
	}
	return nil
}

func (f *fast) await(then func(), tasks ...*task) { f.then, f.awaited = then, tasks }

// advance goes on to the next stage when the tasks of this one are done.
func (f *fast) advance() {
	if firstFailure(f.tasks) < len(f.tasks) { // nvcc's own steps say which error comes first
		f.then = nil
		f.release()
	}
	for f.then != nil && !slices.ContainsFunc(f.awaited, func(t *task) bool { return t.state != done }) {
		then := f.then
		f.then = nil
		then()
	}
}

// release lets go of all compiles but those that the classes are to replace.
func (f *fast) release(classes ...frontend.Class) {
	for _, c := range f.compiles {
		c.held = c.held && slices.ContainsFunc(slices.Concat(classes...), func(m frontend.Source) bool { return m.Arch == c.Arch && !m.Witness })
	}
}

func (f *fast) end(outcome record.FastOutcome, why string) {
	f.release()
	f.result.Fast.Outcome, f.result.Fast.Why = outcome, why
}

// help adds a task that is not one of nvcc's.
func (f *fast) help(t *task, c *deviceCompile) *task {
	t.helper, t.rank = true, c.rank
	f.tasks = append(f.tasks, t)
	return t
}

func sizeOf(path string) int {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return int(info.Size())
}

func (f *fast) weigh() {
	if sizeOf(f.compiles[0].Input) < frontend.Light && !f.checks() {
		f.end(record.SteppedAside, "a light source")
		return
	}
	f.heavy.Store(true)
	var trims []*task
	for _, c := range f.compiles {
		step := &Step{Tool: Trim, Input: c.Input, words: c.words}
		trims = append(trims, f.help(&task{Step: step, needs: []*task{c.preprocess}, inProcess: c.trim}, c))
	}
	f.await(f.choose, trims...)
}

func (c *deviceCompile) trim() (err error) {
	defer func() { // a fault in the parser must not break a build that works without it
		if fault := recover(); fault != nil {
			err = fmt.Errorf("a bug in archc: %v", fault)
		}
	}()
	source, err := os.ReadFile(c.Input)
	if err == nil {
		source, c.Shape, err = frontend.Trim(source)
	}
	if err != nil {
		return err
	}
	return os.WriteFile(c.trimmed+".ii", source, 0o600)
}

func (f *fast) choose() {
	debug.FreeOSMemory() // the budget counts a waiting shim as small
	if i := slices.IndexFunc(f.awaited, func(t *task) bool { return t.err != nil }); i >= 0 {
		f.end(record.FellBack, "the source cannot be trimmed: "+f.awaited[i].err.Error())
		return
	}
	var sources []frontend.Source
	for _, c := range f.compiles {
		sources = append(sources, c.Source)
	}
	f.classes = frontend.Classify(sources)
	why := "too little can be trimmed"
	if len(f.classes) > 1 {
		why = "its branches on __CUDA_ARCH__ need too many witnesses"
	}
	if !f.keepPaying(why, func(frontend.Class) int { return 0 }) {
		return
	}
	var witnesses []*task
	for _, m := range slices.Concat(f.classes...) {
		if m.Witness || f.checks() {
			witnesses = append(witnesses, f.of(m.Arch).task)
		}
	}
	f.await(f.try, witnesses...)
}

// keepPaying drops the classes that would gain nothing, and reports whether any is left.
func (f *fast) keepPaying(why string, ptxSize func(frontend.Class) int) bool {
	f.classes = slices.DeleteFunc(f.classes, func(c frontend.Class) bool { return !f.checks() && !c.Pays(ptxSize(c)) })
	if f.release(f.classes...); len(f.classes) == 0 {
		f.end(record.SteppedAside, why)
	}
	return len(f.classes) > 0
}

func (f *fast) try() {
	if !f.keepPaying("its kernels outweigh its headers", func(c frontend.Class) int { return sizeOf(f.of(c.Witness()).Output) }) {
		return
	}
	// A witness that is done has the real module id, and so the trials have it too.
	var trials []*task
	for _, m := range slices.Concat(f.classes...) {
		c := f.of(m.Arch)
		c.trial = f.help(c.newTrial(), c)
		c.trial.needs = append(slices.Clone(f.awaited), c.needs...)
		trials = append(trials, c.trial)
	}
	f.await(f.judge, trials...)
}

// newTrial is cicc's line with the trimmed source for its input, and outputs of its own.
func (c *deviceCompile) newTrial() *task {
	t := &task{Step: &Step{Tool: Trial, Input: c.trimmed + ".ii", Output: c.trimmed + ".ptx", words: c.words}, command: c.Command}
	for _, file := range [][2]string{{c.Input, t.Input}, {c.Output, t.Output}, {c.value(stubFile), c.trimmed + ".stub.c"},
		{c.value("--gen_c_file_name"), c.trimmed + ".c"}, {c.value("--gen_device_file_name"), c.trimmed + ".gpu"}} {
		var ok bool
		if t.command, ok = replaceWord(t.command, file[0], file[1]); !ok {
			t.command = "false" // it might write over what the host side reads
			return t
		}
	}
	t.command = strings.Replace(t.command, " "+generateID+" ", " ", 1)
	return t
}

func resultOf(t *task, stub string) frontend.Result {
	ptx, errPTX := os.ReadFile(t.Output)
	stubs, errStubs := os.ReadFile(stub)
	return frontend.Result{OK: t.status.OK() && errPTX == nil && errStubs == nil, PTX: ptx, Stub: stubs, Diagnostics: t.stderr.Bytes()}
}

// compare judges every class against the untrimmed compiles of its witnesses, or of all its members.
func (f *fast) compare(all bool) error {
	for _, class := range f.classes {
		trimmed, untrimmed := frontend.Results{}, frontend.Results{}
		for _, m := range class {
			c := f.of(m.Arch)
			if trimmed[m.Arch] = resultOf(c.trial, c.trimmed+".stub.c"); all || m.Witness {
				untrimmed[m.Arch] = resultOf(c.task, c.value(stubFile))
			}
		}
		if err := class.Judge(trimmed, untrimmed); err != nil {
			return err
		}
	}
	return nil
}

func (f *fast) judge() {
	err := f.compare(false)
	if f.checks() {
		f.report(err)
		return
	}
	for _, c := range f.compiles {
		if c.held && err == nil {
			err = os.Rename(c.trial.Output, c.Output)
		}
	}
	if err != nil {
		f.end(record.FellBack, err.Error())
		return
	}
	for _, class := range f.classes {
		for _, m := range class {
			if c := f.of(m.Arch); c.held {
				c.state, c.timing = done, c.trial.timing
				c.stderr.Write(f.of(class.Witness()).stderr.Bytes())
				f.result.Fast.Trimmed++
			}
		}
	}
	f.end(record.Used, "")
}

// report ends a check, given what the witnesses found.
func (f *fast) report(caught error) {
	switch err := f.compare(true); {
	case caught != nil:
		f.end(record.FellBack, caught.Error())
		f.Warn(fmt.Sprintf("%s: %v; under fast = true the witness sees that, and the source is compiled the ordinary way", f.Dependencies.Source, caught))
	case err != nil:
		f.end(record.Differs, err.Error())
		f.Warn(fmt.Sprintf("%s: %v, and the witness would not see it; this build has nvcc's own result\n"+
			"fix: leave fast = false for this project, and report the source as a bug", f.Dependencies.Source, err))
	default:
		f.result.Fast.Trimmed = len(f.compiles)
		f.end(record.Same, "")
	}
}
