package budget

import (
	"cmp"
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
// and reads a token for each further slot. The tokens of a killed process are lost to that one build.
type jobserver struct {
	mu     sync.Mutex
	pipe   *os.File // nil if there is none
	using  int      // slots
	tokens []byte
}

var jobserverFlag = text.Pattern(`--jobserver-(?:auth|fds)=(?:fifo:(\S+)|(-?\d+),-?\d+)`)

// openJobserver opens the jobserver that MAKEFLAGS names last, by its path or by a descriptor.
func openJobserver() *jobserver {
	flags := jobserverFlag().FindAllStringSubmatch(os.Getenv("MAKEFLAGS"), -1)
	if len(flags) == 0 {
		return &jobserver{}
	}
	last := flags[len(flags)-1]
	path := cmp.Or(last[1], "/proc/self/fd/"+last[2]) // opened anew, so that not blocking does not affect make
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

// interrupt wakes readToken.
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

// give frees n slots.
func (j *jobserver) give(n int) {
	j.mu.Lock()
	j.using -= n
	j.returnSpare()
	j.mu.Unlock()
	j.interrupt() // the job's own slot may be free now
}

// returnSpare hands make the tokens that no slot in use needs. The caller holds the lock.
func (j *jobserver) returnSpare() {
	if keep := max(0, j.using-1); keep < len(j.tokens) {
		_, _ = j.pipe.Write(j.tokens[keep:])
		j.tokens = j.tokens[:keep]
	}
}
