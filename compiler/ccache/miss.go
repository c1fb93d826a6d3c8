package ccache

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/record"
	"archc/internal/text"
)

// Miss is the scratch folder through which a shim speaks with a second archc. When the shim's ccache has no result for
// a line, it starts that second archc in front of nvcc. The shim leaves an order, and the second archc a report. They
// cannot print to each other, as ccache stores whatever is printed.
type Miss string

const (
	orderFile  = "miss-order.json"
	reportFile = "miss-report.json"
)

// storedOrder is what the order's file holds.
type storedOrder struct {
	Order     any
	Variables []string // the user's own CCACHE_ variables
}

// Expect leaves an order, and returns the variables under which ccache starts this program for a miss.
func (m Miss) Expect(order any) (env []string, err error) {
	_ = os.Remove(m.path(reportFile)) // an earlier attempt's
	// ccache splits its prefix at spaces, which this path to archc cannot have.
	env = []string{fmt.Sprintf("CCACHE_PREFIX=/proc/%d/exe", os.Getpid()), record.CacheMissVariable + "=" + string(m)}
	return env, m.write(orderFile, storedOrder{Order: order, Variables: list.Map(ownVariables(), text.EscapeBytes)})
}

// ReadReport reads the second archc's report into a pointer. It reports false after a hit, when there is none.
func (m Miss) ReadReport(report any) bool { return m.read(reportFile, report) == nil }

// CurrentMiss returns the miss that ccache has started this process for, or "".
func CurrentMiss() Miss { return Miss(os.Getenv(record.CacheMissVariable)) }

// ErrNoOrder says that a process was taken for the second archc, and no shim is above it.
var ErrNoOrder = fix.Advise("unset %s", record.CacheMissVariable).
	Errorf("%s is for archc's own use", record.CacheMissVariable)

// TakeOrder reads the shim's order into a pointer. It also takes back the variables that the shim gave its ccache:
// another ccache may be in the place of gcc, and would start archc in front of gcc.
func (m Miss) TakeOrder(order any) error {
	stored := storedOrder{Order: order}
	if m.read(orderFile, &stored) != nil {
		return ErrNoOrder
	}
	err := os.Unsetenv(record.CacheMissVariable)
	for _, entry := range ownVariables() {
		name, _, _ := strings.Cut(entry, "=")
		err = errors.Join(err, os.Unsetenv(name))
	}
	for _, entry := range stored.Variables {
		name, value, _ := strings.Cut(text.UnescapeBytes(entry), "=")
		err = errors.Join(err, os.Setenv(name, value))
	}
	return err
}

// WriteReport leaves a report for the shim.
func (m Miss) WriteReport(report any) error { return m.write(reportFile, report) }

// ownVariables lists ccache's variables in the environment, except CCACHE_DISABLE, with which a ccache turns off any
// other ccache below it.
func ownVariables() []string {
	return list.Filter(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "CCACHE_") && !strings.HasPrefix(entry, "CCACHE_DISABLE=")
	})
}

func (m Miss) path(name string) string { return filepath.Join(string(m), name) }

func (m Miss) write(name string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return os.WriteFile(m.path(name), data, 0o600)
}

func (m Miss) read(name string, value any) error {
	data, _ := os.ReadFile(m.path(name)) // no data is no JSON either
	return json.Unmarshal(data, value)
}
