package process

import (
	"fmt"
	"os"
	"strconv"
	"strings"
)

// ID is a process that /proc tells of. Where there is no /proc, or the process is gone, all answers are empty.
type ID int

// Self is this process.
func Self() ID { return ID(os.Getpid()) }

// Parent returns the process that started it.
func (id ID) Parent() ID {
	data, _ := os.ReadFile(id.path("stat"))
	afterName := strings.Fields(string(data[strings.LastIndex(string(data), ")")+1:])) // its state, and then its parent
	if len(afterName) < 2 {
		return 0
	}
	parent, _ := strconv.Atoi(afterName[1])
	return ID(parent)
}

// Args returns its command line, of one word at least.
func (id ID) Args() []string { return id.words("cmdline") }

// Environ returns the NAME=value with which it was started.
func (id ID) Environ() []string { return id.words("environ") }

// Dir returns its working folder.
func (id ID) Dir() string { return id.link("cwd") }

// Stdout returns what its standard output is, such as a path or pipe:[123].
func (id ID) Stdout() string { return id.link("fd/1") }

// Stderr is like Stdout.
func (id ID) Stderr() string { return id.link("fd/2") }

func (id ID) path(name string) string { return fmt.Sprintf("/proc/%d/%s", id, name) }

func (id ID) words(name string) []string {
	data, _ := os.ReadFile(id.path(name))
	return strings.Split(string(data), "\x00")
}

func (id ID) link(name string) string {
	target, _ := os.Readlink(id.path(name))
	return target
}
