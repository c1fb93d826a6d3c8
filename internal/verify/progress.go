package verify

import (
	"fmt"
	"os"
	"time"

	"archc/internal/scan"
	"archc/internal/text"
	"archc/internal/ui"
)

// ScanProgress keeps a count of the files read on a terminal's stderr while a scan lasts, and leaves no trace of it.
func ScanProgress(s *scan.Scanner) (stop func()) {
	if !ui.IsTerminal(os.Stderr) {
		return func() {}
	}
	start := time.Now()
	return ui.Redraw(func() string {
		return fmt.Sprintf("archc: %s read, %s", text.Count(int(s.Files.Load()), "file"), time.Since(start).Round(time.Second))
	})
}
