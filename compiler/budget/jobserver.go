package budget

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"sync"
	"syscall"
	"time"

	"archc/internal/text"
)

// jobserver is the pipe through which make and ninja hand out their -j. A job owns one slot by being started,
// and reads a token for each further one. The tokens of a killed process are lost to that one build.
type jobserver struct {
	mu     sync.Mutex
	pipe   *os.File // nil if there is none
	using  int
	tokens []byte
}

var jobserverFlag = text.Pattern(`--jobserver-(?:auth|fds)=(?:fifo:(\S+)|(-?\d+),-?\d+)`)

func openJobserver(makeflags string) *jobserver {
	all := jobserverFlag().FindAllStringSubmatch(makeflags, -1)
	if all == nil {
		return &jobserver{}
	}
	path := all[len(all)-1][1]
	if path == "" { // opened anew, so that not blocking does not affect make
		path = "/proc/self/fd/" + all[len(all)-1][2]
	}
	if info, err := os.Stat(path); err != nil || info.Mode()&fs.ModeNamedPipe == 0 {
		return &jobserver{} // make passes the descriptors only to recipes that start with "+", and names -2 for none
	}
	pipe, _ := os.OpenFile(path, os.O_RDWR|syscall.O_NONBLOCK, 0)
	return &jobserver{pipe: pipe}
}

// await waits for one slot: the job's own if that is free, or else a token.
func (j *jobserver) await(ctx context.Context) error {
	defer context.AfterFunc(ctx, j.interrupt)()
	for {
		j.mu.Lock()
		switch {
		case ctx.Err() != nil:
			j.returnSpare()
			j.mu.Unlock()
			return context.Cause(ctx)
		case j.pipe == nil || j.using <= len(j.tokens):
			j.using++
			j.returnSpare()
			j.mu.Unlock()
			return nil
		}
		_ = j.pipe.SetReadDeadline(time.Time{})
		j.mu.Unlock()
		j.readToken()
	}
}

// readToken sleeps until make has a token, or until it is interrupted.
func (j *jobserver) readToken() {
	token := make([]byte, 1)
	n, err := j.pipe.Read(token)
	j.mu.Lock()
	defer j.mu.Unlock()
	j.tokens = append(j.tokens, token[:n]...)
	if err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
		j.pipe, j.tokens = nil, nil
	}
}

func (j *jobserver) interrupt() {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.pipe != nil {
		_ = j.pipe.SetReadDeadline(time.Now())
	}
}

// take returns how many of n further slots are to be had now.
func (j *jobserver) take(n int) int {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.pipe != nil && n > 0 {
		buffer := make([]byte, n)
		_ = j.pipe.SetReadDeadline(time.Now().Add(time.Millisecond))
		n, _ = j.pipe.Read(buffer)
		j.tokens = append(j.tokens, buffer[:n]...)
	}
	j.using += n
	return n
}

func (j *jobserver) give(n int) {
	j.mu.Lock()
	j.using -= n
	j.returnSpare()
	j.mu.Unlock()
	j.interrupt() // the job's own slot may be free now
}

func (j *jobserver) returnSpare() {
	if keep := max(0, j.using-1); keep < len(j.tokens) {
		_, _ = j.pipe.Write(j.tokens[keep:])
		j.tokens = j.tokens[:keep]
	}
}
