package pipeline

import (
	"context"
	"slices"

	"archc/internal/list"
	"archc/internal/process"
	"archc/internal/record"
)

type state int

const (
	waiting state = iota
	running
	unconfirmed // it ran on a guess that is still to be checked
	done        // an optional step is done even if it failed
	failed
)

// task is a step in progress. Only the scheduler's own goroutine touches it.
type task struct {
	*Step
	needs    []*task // without guessFor
	guessFor *task   // writes the file that the step may guess

	state    state
	rank     float64
	held     bool // by the advisor
	guessed  bool // its last run was on a guess
	alone    bool // it was killed for memory once
	setbacks []setback
	cancel   context.CancelFunc
	outcome  outcome // of its last run
	timing   int     // that run's place among the scheduler's timings
}

// outcome is how one run of a step went.
type outcome struct {
	status         process.Status
	err            error // of archc's own work, or of starting the program
	starved        bool
	setback        *setback // in the place of all else
	stdout, stderr []byte
	timing         record.Step
}

func (t *task) isReady() bool {
	return t.state == waiting && !t.held && list.Every(t.needs, func(n *task) bool { return n.state == done })
}

// variant returns the form of a ready step to run now.
func (t *task) variant() (s *Step, isGuess bool) {
	if t.guessFor != nil && t.guessFor.state != done {
		return t.guess.step, true
	}
	return t.Step, false
}

// confirm settles a guess once the real file is there.
func (t *task) confirm() {
	switch {
	case t.state != unconfirmed || t.guessFor.state != done:
	case !t.outcome.status.OK():
		t.state = failed
	case t.guess.wasRight():
		t.state = done
	default:
		t.state = waiting
	}
}

func (t *task) skipIfNeedless() {
	if t.isNeedless != nil && t.isReady() && t.isNeedless() {
		t.state, t.timing = done, t.needs[len(t.needs)-1].timing
	}
}

// weights are the seconds that each tool takes on a source with PyTorch's headers. Only their ratios matter.
var weights = map[Tool]float64{Preprocess: 1.5, FrontEnd: 13, Cicc: 9, Ptxas: 1.7, Host: 7.5, Fatbinary: 0.1}

// rankTasks gives each task the length of the longest path from it to the end. An urgent one counts twice.
func rankTasks(tasks []*task, urgent []*Step) {
	for _, t := range slices.Backward(tasks) {
		t.rank += weights[t.Tool]
		if slices.Contains(urgent, t.Step) {
			t.rank += weights[t.Tool]
		}
		for _, n := range t.needs {
			n.rank = max(n.rank, t.rank)
		}
	}
}
