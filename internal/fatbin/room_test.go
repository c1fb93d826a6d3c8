package fatbin

import (
	"sync"
	"testing"
)

func TestLentMemoryStaysWithinItsLimit(t *testing.T) {
	const megabyte, limit = 1 << 20, 8 << 20
	l := newLender(limit)
	var users sync.WaitGroup
	for user := range 8 {
		users.Go(func() {
			for i := range 50 {
				size := (user*i%11 + 1) * megabyte
				buffer, err := l.borrow(size)
				l.mu.Lock()
				held := l.lent
				for _, free := range l.free {
					held += cap(free)
				}
				isAlone := l.lent == cap(buffer)
				l.mu.Unlock()
				if err != nil || len(buffer) != size || held > limit && !isAlone {
					t.Errorf("asked for %d, got %d with %d in all: %v", size, len(buffer), held, err)
				}
				l.giveBack(buffer)
			}
		})
	}
	users.Wait()
}
