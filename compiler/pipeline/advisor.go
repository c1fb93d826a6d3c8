package pipeline

import "slices"

// An advisor changes a compile while it runs. The scheduler asks it before the first step and after each one, from
// one goroutine, and knows nothing else of it.
type advisor interface {
	advise(progress) advice
}

// progress is what an advisor may see.
type progress interface {
	// finished returns how a step went, once it is done.
	finished(*Step) (outcome, bool)
	// hasFailed reports whether one of nvcc's own steps has failed.
	hasFailed() bool
}

// advice is what an advisor may change.
type advice struct {
	held     []*Step // may not start until a later advice leaves them out
	urgent   []*Step // go before their like; only the first advice can say so
	added    []helper
	replaced []replacement
}

// helper is an optional step that is as pressing as the one that it serves.
type helper struct{ step, serves *Step }

// replacement says that a helper has done a held step's work.
type replacement struct {
	step, by *Step
	stderr   []byte // to show as the step's own
}

func (s *scheduler) finished(step *Step) (outcome, bool) {
	if t := s.taskOf[step]; t != nil && t.state == done {
		return t.outcome, true
	}
	return outcome{}, false
}

func (s *scheduler) hasFailed() bool { return s.firstFailure() < len(s.tasks) }

// takeAdvice returns the steps that the advisor calls urgent.
func (s *scheduler) takeAdvice() []*Step {
	if s.advisor == nil {
		return nil
	}
	a := s.advisor.advise(s)
	for _, h := range a.added {
		s.add(h.step).rank = s.taskOf[h.serves].rank
	}
	for _, r := range a.replaced {
		t := s.taskOf[r.step]
		t.state, t.outcome, t.timing = done, outcome{stderr: r.stderr}, s.taskOf[r.by].timing
	}
	for _, t := range s.tasks {
		t.held = slices.Contains(a.held, t.Step)
	}
	return a.urgent
}
