package process

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"sync/atomic"
	"time"
)

// Tap stands between a child and one of this process's outputs. To the child it is a terminal if that output is one, so
// colours and progress bars stay.
type Tap struct {
	In *os.File // for the child to write to

	like, out *os.File
	isClosing atomic.Bool
	isHeld    bool // by a process that has outlived the child
	done      chan struct{}
	stop      func()
}

// NewTap returns a tap that is like an output, and that copies all to a writer as it comes.
func NewTap(like *os.File, to io.Writer) (*Tap, error) {
	t := &Tap{like: like, done: make(chan struct{})}
	var err error
	if t.out, t.In, t.stop, err = openLike(like); err != nil {
		return nil, err
	}
	go t.copyTo(to)
	return t, nil
}

// Once the child has ended, the tap is at its end too, unless another process holds it. It gives such a one this long,
// and no more bytes than far exceed what can have been on their way.
const (
	patience  = time.Second
	lastBytes = 1 << 20
)

func (t *Tap) copyTo(to io.Writer) {
	defer close(t.done)
	buffer := make([]byte, 64<<10)
	timeLeft, bytesLeft := patience, lastBytes
	for bytesLeft > 0 {
		start, isLate := time.Now(), t.isClosing.Load()
		if isLate {
			_ = t.out.SetReadDeadline(start.Add(timeLeft))
		}
		n, errRead := t.out.Read(buffer)
		if isLate { // a slow reader of the copy does not count
			timeLeft -= time.Since(start)
			bytesLeft -= n
		}
		if _, err := to.Write(buffer[:n]); n > 0 && err != nil {
			_ = t.out.Close() // so the child learns of it, as it would without the tap
			return
		}
		if errRead != nil {
			t.isHeld = errors.Is(errRead, os.ErrDeadlineExceeded)
			return
		}
	}
	t.isHeld = true
}

// Close waits until all that the child has written is copied. What it has left running keeps its way to the output.
func (t *Tap) Close() {
	_ = t.In.Close()
	_ = t.out.SetReadDeadline(time.Now().Add(patience))
	t.isClosing.Store(true)
	<-t.done
	t.stop()
	if t.isHeld {
		relay := exec.Command("cat")
		relay.Stdin, relay.Stdout = t.out, t.like
		_ = relay.Start() // it ends with the last writer
	}
	_ = t.out.Close()
}
