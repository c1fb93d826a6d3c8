package compiler

import (
	"errors"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"archc/compiler/rewrite"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/text"
)

// LogVariable names a file that gets a line for each call of the shim.
const LogVariable = "ARCHC_LOG"

// log notes the routes that a call took, or the error that ended it before it took one.
func (s *Shim) log(args []string, failure error) {
	routes := s.routes
	if routes == nil && failure != nil {
		routes = []rewrite.Route{{Way: "none", Reason: "error", Why: fix.Of(failure).Text}}
	}
	dir, _ := os.Getwd()
	if err := appendToLog(logLine(time.Now(), routes, dir, args)); err != nil {
		say("warning: " + fix.Message{
			Text: "cannot write the log: " + text.Printable(err.Error()),
			Fix:  fix.Advise("set %s to a file that you can write to", LogVariable),
		}.String())
	}
}

// logLine has six fields, with tabs between: the time, way, reason, reason in words, folder and command.
func logLine(now time.Time, routes []rewrite.Route, dir string, args []string) string {
	var ways, reasons, whys []string
	for _, r := range slices.Compact(slices.Clone(routes)) {
		ways, reasons, whys = append(ways, string(r.Way)), append(reasons, string(r.Reason)), append(whys, r.Why)
	}
	fields := []string{
		now.Format(time.RFC3339), strings.Join(ways, ","), strings.Join(reasons, ","), strings.Join(whys, "; "),
		dir, text.Command(append([]string{"nvcc"}, args...)...),
	}
	return strings.Join(list.Map(fields, text.Printable), "\t") + "\n"
}

// appendToLog writes once, so that the lines of parallel shims stay whole. It does not wait for a pipe's reader.
func appendToLog(line string) error {
	path := os.Getenv(LogVariable)
	if path == "" {
		return nil
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE|syscall.O_NONBLOCK, 0o666)
	if err != nil {
		return err
	}
	_, err = f.WriteString(line)
	return errors.Join(err, f.Close())
}
