package pipeline

import (
	"os"
	"path/filepath"

	"archc/internal/files"
	"archc/internal/list"
	"archc/internal/text"
)

// stageDependencies gives the Depend step its work. The step writes under scratch, for delivery at the end.
func stageDependencies(g *Graph, d Dependencies, scratch string) *Graph {
	changed := map[*Step][]*Step{}
	for _, old := range g.all(Depend) {
		s := old.clone()
		s.deliverTo = old.Output
		s.Output = filepath.Join(scratch, "rules.d")
		s.Writes = []string{s.Output}
		s.do = func() error {
			rules, err := d.rules(s.Reads)
			if err != nil {
				return err
			}
			return os.WriteFile(s.Output, rules, 0o666)
		}
		changed[old] = []*Step{s}
	}
	return g.replace(changed)
}

// stageOutput has the last step write under scratch, for delivery at the end, unless the output depends on its name.
func stageOutput(g *Graph, scratch string) *Graph {
	last := g.last()
	if last.Tool == Host && !list.Every(last.Args[1:], plainFlag().MatchString) {
		return g
	}
	staged, ok := last.withFile(last.Output, filepath.Join(scratch, "output"+filepath.Ext(last.Output)))
	if !ok {
		return g
	}
	staged.deliverTo = last.Output
	return g.replace(map[*Step][]*Step{last: {staged}})
}

// plainFlag matches the host compiler's options under which an object does not depend on its own name.
var plainFlag = text.Pattern(`^([^-@].*|-[cxwo]|-[DUIO].*|-i(system|nclude|quote).*|-std=.*|-W[^,]*|-m.*|-g[0-3]?|` +
	`-pthread|-pipe|-pedantic.*|-B.*|--sysroot.*|` +
	`-f(no-)?(PIC|pic|PIE|pie|visibility.*|openmp|exceptions|rtti|strict-.*|wrapv|stack-protector.*|` +
	`omit-frame-pointer|plt|(function|data)-sections|diagnostics-color.*|message-length=.*|tree-vectorize|` +
	`fast-math|permissive|(debug|file|macro)-prefix-map=.*))$`)

// deliver copies the staged outputs of the tasks that are done to where the user asked for them.
func deliver(tasks []*task) error {
	for _, t := range tasks {
		if t.state != done || t.deliverTo == "" {
			continue
		}
		if err := t.deliver(); err != nil {
			return err
		}
	}
	return nil
}

// deliver treats an existing file as nvcc's tools do: the host's assembler makes a new file, and the others write over
// the old one.
func (s *Step) deliver() error {
	f, err := os.Open(s.Output)
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	if s.Tool == Host {
		return files.Deliver(s.deliverTo, f)
	}
	return files.Overwrite(s.deliverTo, f)
}
