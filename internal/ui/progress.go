package ui

import (
	"fmt"
	"os"
	"sync"
	"time"
)

// Every calls tick at each interval until stop is called; stop waits for a tick in progress.
func Every(interval time.Duration, tick func()) (stop func()) {
	done := make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		for {
			select {
			case <-done:
				return
			case <-time.After(interval):
				tick()
			}
		}
	})
	return func() {
		close(done)
		running.Wait()
	}
}

// Redraw keeps a line up to date on a terminal's stderr, and clears it at the end.
func Redraw(line func() string) (stop func()) {
	const clearLine = "\r\x1b[K"
	last := ""
	halt := Every(400*time.Millisecond, func() {
		last = clearLine
		fmt.Fprint(os.Stderr, clearLine+line())
	})
	return func() {
		halt()
		fmt.Fprint(os.Stderr, last)
	}
}
