package report

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"archc/archdb/text"
	"archc/plugins/scan"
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

// ScanProgress keeps a count of the files read on a terminal's stderr while a scan lasts, and leaves no trace of it.
func ScanProgress(s *scan.Scanner) (stop func()) {
	if !IsTerminal(os.Stderr) {
		return func() {}
	}
	start := time.Now()
	return redraw(func() string {
		return fmt.Sprintf("archc: %s read, %s", text.Count(int(s.Files.Load()), "file"), time.Since(start).Round(time.Second))
	})
}

// redraw keeps a line up to date on a terminal's stderr, and clears it at the end.
func redraw(line func() string) (stop func()) {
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

// BuildProgress counts a build's compiled sources on a terminal. It writes whole lines, as the build writes there too.
func (p Printer) BuildProgress(compiled func() []string) (stop func()) {
	if !p.terminal {
		return func() {}
	}
	reported, start := 0, time.Now()
	return Every(5*time.Second, func() {
		if sources := compiled(); len(sources) > reported {
			reported = len(sources)
			p.Message(fmt.Sprintf("%s compiled in %s, the last %s", text.Count(reported, "CUDA source"),
				time.Since(start).Round(time.Second), text.Printable(filepath.Base(sources[reported-1]))))
		}
	})
}
