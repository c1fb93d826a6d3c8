package budget

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"

	"archc/internal/files"
)

// HistoryFolder, in the cache, remembers how much memory steps took.
const HistoryFolder = "memory"

// Work is a step whose memory is to be foreseen.
type Work struct {
	Tool, Source string
	Size         int64 // of its input
	Guess        int64 // for when nothing like it has been seen
}

// paths names the files that remember this tool on inputs of about this size: first for this source, then for any.
func (w Work) paths() []string {
	dir, err := files.Cache(HistoryFolder)
	if err != nil {
		return nil
	}
	size := fmt.Sprint(int(4 * math.Log2(float64(w.Size+1))))
	return []string{
		filepath.Join(dir, files.Key(w.Tool, size, filepath.Base(w.Source))),
		filepath.Join(dir, files.Key(w.Tool, size)),
	}
}

func recalled(path string) int64 {
	data, _ := os.ReadFile(path)
	n, _ := strconv.ParseInt(string(data), 10, 64)
	return n
}

// Expect returns the memory to ask for: a tenth more than such steps really used.
func (w Work) Expect() int64 {
	for _, path := range w.paths() {
		if used := recalled(path); used > 0 {
			return used + used/10
		}
	}
	return w.Guess
}

// Remember notes the memory that the step used. A higher figure counts at once, and a lower figure slowly.
func (w Work) Remember(used int64) {
	for _, path := range w.paths() {
		if known := recalled(path); used > known || used < known*3/4 {
			_ = files.Write(path, strconv.AppendInt(nil, max(used, known*9/10), 10), 0o644) // it is only a hint
		}
	}
}
