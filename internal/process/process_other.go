//go:build !linux

package process

import (
	"errors"
	"os"
	"os/exec"
	"syscall"
)

// archc compiles on Linux alone. These empty functions let the commands that only judge be built for other systems.

// Exec replaces this process with another program.
func Exec(string, []string, []string) error { return errors.ErrUnsupported }

// Stopped reports whether a process is suspended, as by Ctrl-Z.
func Stopped(int) bool { return false }

// Disposable is exec.Command for a tool with nothing to clean up.
func Disposable(name string, args ...string) *exec.Cmd { return exec.Command(name, args...) }

func adopt(*exec.Cmd)                    {}
func raise(syscall.Signal)               {}
func fromTerminal(syscall.Signal) bool   { return false }
func signalTree(int, syscall.Signal) int { return 0 }
func peak(*os.ProcessState) int64        { return 0 }
func resident(int) int64                 { return 0 }

func openLike(*os.File) (out, in *os.File, stop func(), err error) {
	return nil, nil, nil, errors.ErrUnsupported
}
