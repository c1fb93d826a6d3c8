package slots

import (
	"io/fs"
	"os"
	"sync"
	"syscall"
	"time"

	"archc/archdb/text"
)

// jobserver is the pipe through which make and ninja hand out their -j. A job owns one slot by being started,
// and reads a token for each further one. The tokens of a killed process are lost to that one build.
type jobserver struct {
	mu     sync.Mutex
	pipe   *os.File // nil if there is none
	using  int
	tokens []byte
}

var jobserverFlag = text.Pattern(`--jobserver-(?:auth|fds)=(?:fifo:(\S+)|(\d+),\d+)`)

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
		return &jobserver{} // make passes the descriptors only to recipes that start with "+"
	}
	pipe, _ := os.OpenFile(path, os.O_RDWR|syscall.O_NONBLOCK, 0)
	return &jobserver{pipe: pipe}
}

// take returns how many of n further slots are to be had now.
func (j *jobserver) take(n int) int {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.pipe != nil {
		buffer := make([]byte, max(0, j.using+n-1-len(j.tokens)))
		if len(buffer) > 0 && j.pipe.SetReadDeadline(time.Now().Add(time.Millisecond)) == nil {
			got, _ := j.pipe.Read(buffer)
			j.tokens = append(j.tokens, buffer[:got]...)
		}
		n = min(n, 1+len(j.tokens)-j.using)
	}
	j.using += n
	return n
}

func (j *jobserver) give(n int) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.using -= n
	if keep := max(0, j.using-1); keep < len(j.tokens) {
		_, _ = j.pipe.Write(j.tokens[keep:])
		j.tokens = j.tokens[:keep]
	}
}
