package budget

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"

	"archc/internal/files"
)

// Work is a step whose memory is to be foreseen.
type Work struct {
	Tool, Source string
	Size         int64 // of its input
	Guess        int64 // for when nothing like it has been seen
}

// paths names what is known of this tool on inputs of about this size: for this source, and for any.
func (w Work) paths() (same, similar string) {
	dir, err := files.Cache("memory")
	if err != nil {
		return "", ""
	}
	size := fmt.Sprint(int(4 * math.Log2(float64(w.Size+1))))
	return filepath.Join(dir, files.Key(w.Tool, size, filepath.Base(w.Source))), filepath.Join(dir, files.Key(w.Tool, size))
}

func recalled(path string) int64 {
	data, _ := os.ReadFile(path)
	n, _ := strconv.ParseInt(string(data), 10, 64)
	return n
}

// Expect returns the memory to ask for: a tenth more than such steps really used.
func (w Work) Expect() int64 {
	same, similar := w.paths()
	for _, path := range []string{same, similar} {
		if used := recalled(path); used > 0 {
			return used + used/10
		}
	}
	return w.Guess
}

// Remember notes the memory that the step used. A higher figure counts at once, and a lower one slowly.
func (w Work) Remember(used int64) {
	same, similar := w.paths()
	for _, path := range []string{same, similar} {
		if known := recalled(path); path != "" && (used > known || used < known*3/4) {
			_ = files.Write(path, strconv.AppendInt(nil, max(used, known*9/10), 10), 0o644) // it is only a hint
		}
	}
}
