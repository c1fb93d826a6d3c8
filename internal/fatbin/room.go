package fatbin

import (
	"cmp"
	"slices"
	"sync"
)

// rooms lends the memory into which images are unpacked. A verdict unpacks gigabytes, and fresh memory for each image
// would cost more than the unpacking.
var rooms = newLender(56 << 20)

// lender keeps buffers for use again. Together they stay within a limit however many goroutines ask, but for a single
// buffer that is larger by itself.
type lender struct {
	mu       sync.Mutex
	returned *sync.Cond
	limit    int
	lent     int
	free     [][]byte // the smallest first
}

func newLender(limit int) *lender {
	l := &lender{limit: limit}
	l.returned = sync.NewCond(&l.mu)
	return l
}

// borrow waits until it can return a buffer of a size, with any contents. Whoever has one must not ask for a second.
func (l *lender) borrow(size int) ([]byte, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for {
		if i := slices.IndexFunc(l.free, func(b []byte) bool { return cap(b) >= size }); i >= 0 {
			buffer := l.free[i]
			l.free = slices.Delete(l.free, i, i+1)
			l.lent += cap(buffer)
			return buffer[:size], nil
		}
		const least = 1 << 20
		capacity := max(least, size+size/8) // so that it also serves the next image of about that size
		if l.lent == 0 || l.lent+capacity <= l.limit {
			l.dropFree(l.lent + capacity)
			buffer, err := allocate(capacity)
			l.lent += len(buffer)
			return buffer[:min(size, len(buffer))], err
		}
		l.returned.Wait()
	}
}

// dropFree lets go of the smallest free buffers, until the others fit in the limit beside some bytes that are lent.
func (l *lender) dropFree(lent int) {
	total := lent
	for i, buffer := range slices.Backward(l.free) {
		if total += cap(buffer); total > l.limit {
			for _, dropped := range l.free[:i+1] {
				release(dropped)
			}
			l.free = slices.Delete(l.free, 0, i+1)
			return
		}
	}
}

func (l *lender) giveBack(buffer []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.lent -= cap(buffer)
	l.free = append(l.free, buffer)
	slices.SortFunc(l.free, func(a, b []byte) int { return cmp.Compare(cap(a), cap(b)) })
	l.returned.Broadcast()
}
