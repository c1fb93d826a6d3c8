package record

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"archc/internal/list"
	"archc/internal/process"
	"archc/internal/text"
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
	for pid := process.Self().Parent(); pid > 1; pid = pid.Parent() {
		environment := pid.Environ()
		if !slices.Contains(environment, journal) || !ClaimMessage(fmt.Sprint("caller ", pid)) {
			break
		}
		args := list.Filter(pid.Args(), func(word string) bool { return !isAddress(word) })
		all = append(all, Caller{pid.Dir(), slices.Concat(args[:min(len(args), mostWords)], PlacesIn(environment))})
	}
	return all
}

// PlacesIn returns, of some NAME=value, the values that may say where a build puts its results: the environment that is
// active, a prefix, or one of an installer's options. They are written down, so no other variable's value is taken.
func PlacesIn(environment []string) (values []string) {
	for _, setting := range environment {
		name, value, _ := strings.Cut(setting, "=")
		holdsNoResults := strings.Contains(name, "CACHE")
		if namesPlace().MatchString(name) && !holdsNoResults && !isAddress(value) {
			values = append(values, value)
		}
	}
	return values
}

var namesPlace = text.Pattern(`^(VIRTUAL_ENV|CONDA_PREFIX|PYTHONUSERBASE|PREFIX|DESTDIR|` +
	`(PIP|UV|CARGO)_(\w+_)?(DIR|DIRECTORY|DEST|PREFIX|ROOT|SRC|TARGET|PROJECT|ENVIRONMENT|PYTHON))$`)

// isAddress reports whether a word has a URL, which is no path and may hold a password.
func isAddress(word string) bool { return strings.Contains(word, "://") }
