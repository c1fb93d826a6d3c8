package run

import (
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"

	"archc/compiler/cure"
	"archc/internal/doctor"
	"archc/internal/errlog"
	"archc/internal/list"
	"archc/internal/process"
	"archc/internal/record"
	"archc/internal/why"
)

// listenTo sends a command's output on to the user, and keeps it. finish returns it once the command has ended. A
// program that is only run may be interactive, so it has the terminal to itself.
func (b *Build) listenTo(cmd *exec.Cmd) (finish func() []byte, err error) {
	if b.NoVerify {
		cmd.Stdout, cmd.Stderr = b.Stdout, os.Stderr
		record.ShareStderr(b.journal, os.Stderr)
		return func() []byte { return nil }, nil
	}
	outputs := []*os.File{b.Stdout, os.Stderr}
	if isSameFile(b.Stdout, os.Stderr) { // one tap then keeps the order of their lines
		outputs = outputs[1:]
	}
	var kept ends
	var taps []*process.Tap
	finish = func() []byte {
		for _, tap := range taps {
			tap.Close()
		}
		return kept.bytes()
	}
	for _, output := range outputs {
		tap, err := process.NewTap(output, io.MultiWriter(&kept, output))
		if err != nil {
			finish()
			return nil, err
		}
		taps = append(taps, tap)
	}
	cmd.Stdout, cmd.Stderr = taps[0].In, taps[len(taps)-1].In
	record.ShareStderr(b.journal, taps[len(taps)-1].In)
	return finish, nil
}

func isSameFile(a, b *os.File) bool {
	first, errFirst := a.Stat()
	second, errSecond := b.Stat()
	return errFirst == nil && errSecond == nil && os.SameFile(first, second)
}

// ends keeps the start and the end of what is written to it.
type ends struct {
	mu          sync.Mutex
	first, last []byte
}

const endSize = 1 << 20

func (e *ends) Write(data []byte) (int, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	fits := min(len(data), endSize-len(e.first))
	e.first = append(e.first, data[:fits]...)
	e.last = append(e.last, data[fits:]...)
	if len(e.last) > 2*endSize {
		e.last = slices.Clone(e.last[len(e.last)-endSize:])
	}
	return len(data), nil
}

func (e *ends) bytes() []byte { return slices.Concat(e.first, e.last) }

// explain asks `why` about the output of a build that has failed, and finds a compiler's first error in it. A failure
// that the shim caused has its cause already.
func (b *Build) explain() (_ why.Explanation, firstError string) {
	if slices.ContainsFunc(b.events, func(e record.Event) bool { return e.Refusal != nil }) {
		return why.Explanation{}, ""
	}
	output := b.output
	if len(b.uncured) > 0 { // the output starts with errors that a cure would have mended
		output = []byte(strings.Join(b.uncured, "\n"))
	}
	p := *b.setup.Policy
	p.NVCC = b.setup.Toolkit.NVCC
	req := doctor.Request{Policy: &p, Python: b.python, Named: !b.setup.Local}
	return why.Explain(why.GatherAfterRun(errlog.Read(output), req)), list.FirstOr(cure.Errors(string(output)), "")
}
