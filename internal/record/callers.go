package record

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"archc/internal/list"
)

// Caller is a program of the build through which the shim was started. What it was told, and where, leads `archc run`
// to outputs that its own command does not name.
type Caller struct {
	Dir   string   `json:"dir"`
	Words []string `json:"words"` // its arguments, and the PlacesIn its environment
}

// callers returns the programs between this process and `archc run`, but for those that another shim has told of. It
// returns none where there is no /proc.
func callers() (all []Caller) {
	const mostWords = 200
	journal := JournalVariable + "=" + os.Getenv(JournalVariable)
	for pid := os.Getppid(); pid > 1; pid = parentOf(pid) {
		environment := wordsIn(pid, "environ")
		if !slices.Contains(environment, journal) || !ClaimMessage(fmt.Sprint("caller ", pid)) {
			break
		}
		dir, _ := os.Readlink(fmt.Sprintf("/proc/%d/cwd", pid))
		args := wordsIn(pid, "cmdline")
		all = append(all, Caller{dir, slices.Concat(args[:min(len(args), mostWords)], PlacesIn(environment))})
	}
	return all
}

func wordsIn(pid int, file string) []string {
	data, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, file))
	return strings.Split(string(data), "\x00")
}

// parentOf returns zero if the process is gone.
func parentOf(pid int) int {
	data, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	afterName := strings.Fields(string(data[strings.LastIndex(string(data), ")")+1:])) // its state, and then its parent
	if len(afterName) < 2 {
		return 0
	}
	parent, _ := strconv.Atoi(afterName[1])
	return parent
}

// PlacesIn returns, of some NAME=value, the values that may say where a build puts its results: the environment that is
// active, a prefix, or one of an installer's options.
func PlacesIn(environment []string) (values []string) {
	starts := []string{"VIRTUAL_ENV", "CONDA_PREFIX", "PYTHONUSERBASE", "PIP_", "UV_", "PREFIX", "DESTDIR", "CARGO_"}
	for _, setting := range environment {
		name, value, _ := strings.Cut(setting, "=")
		_, isPlace := list.Find(starts, func(start string) bool { return strings.HasPrefix(name, start) })
		// An address may hold a password, and a cache holds no results.
		if isPlace && !strings.Contains(value, "://") && !strings.Contains(name, "CACHE") && name != "CARGO_HOME" {
			values = append(values, value)
		}
	}
	return values
}
