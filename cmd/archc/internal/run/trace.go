package run

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"archc/archdb/files"
	"archc/archdb/text"
	"archc/compiler/record"
)

// TraceEvent is a slice of a timeline in the Trace Event Format, which Perfetto opens.
type TraceEvent struct {
	Name     string    `json:"name"`
	Phase    string    `json:"ph"`
	Start    int64     `json:"ts"` // microseconds
	Duration int64     `json:"dur"`
	Process  int       `json:"pid"`
	Lane     int       `json:"tid"`
	Args     TraceArgs `json:"args"`
}

// TraceArgs is what Perfetto shows of a slice.
type TraceArgs struct {
	Source  string  `json:"source"`
	Compile int     `json:"compile"`
	Step    int     `json:"step"`
	Needs   []int   `json:"needs,omitempty"` // steps of the same compile
	CPU     float64 `json:"cpu_seconds"`
	Memory  int64   `json:"peak_bytes"`
	Whole   string  `json:"not_pipelined,omitempty"`
}

// Trace is the file that --trace writes.
type Trace struct {
	Events []TraceEvent `json:"traceEvents"`
}

// timeline gives each step the first lane that is free, so that lanes show how busy the CPUs were.
func timeline(events []record.Event, start time.Time) Trace {
	trace := Trace{[]TraceEvent{}}
	for i, e := range events {
		source := cmp.Or(slices.Concat(e.Sources, e.Outputs)...)
		for j, s := range e.Steps {
			trace.Events = append(trace.Events, TraceEvent{
				Name: filepath.Base(source) + ": " + s.Name, Phase: "X", Process: 1,
				Start: s.Start.Sub(start).Microseconds(), Duration: int64(s.Seconds * 1e6),
				Args: TraceArgs{source, i, j, s.Needs, s.CPU, s.Memory, e.Whole},
			})
		}
	}
	slices.SortStableFunc(trace.Events, func(a, b TraceEvent) int { return cmp.Compare(a.Start, b.Start) })
	var busyUntil []int64
	for i, e := range trace.Events {
		lane := slices.IndexFunc(busyUntil, func(until int64) bool { return until <= e.Start })
		if lane < 0 {
			lane, busyUntil = len(busyUntil), append(busyUntil, 0)
		}
		trace.Events[i].Lane, busyUntil[lane] = lane+1, e.Start+e.Duration
	}
	return trace
}

func (b *Build) writeTrace() error {
	if b.Trace == "" {
		return nil
	}
	data, err := json.Marshal(timeline(b.events, b.start))
	if err = cmp.Or(err, files.Write(b.Trace, data, 0o644)); err != nil {
		return fmt.Errorf("cannot write the trace: %w\nfix: give --trace a path that you can write to", err)
	}
	return nil
}

// slowest names the sources whose steps took longest. Time spent waiting for a CPU does not count.
func slowest(events []record.Event) []string {
	const most = 3
	seconds := func(e record.Event) (total float64) {
		for _, s := range e.Steps {
			total += s.Seconds
		}
		return total
	}
	events = slices.DeleteFunc(slices.Clone(events), func(e record.Event) bool { return len(e.Sources) == 0 || len(e.Steps) == 0 })
	slices.SortStableFunc(events, func(a, b record.Event) int { return cmp.Compare(seconds(b), seconds(a)) })
	return text.Map(events[:min(most, len(events))], func(e record.Event) string {
		return fmt.Sprintf("%s %.1f s", filepath.Base(e.Sources[0]), seconds(e))
	})
}
