package process

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Exec replaces this process with another program.
func Exec(path string, args, env []string) error {
	return syscall.Exec(path, append([]string{path}, args...), env)
}

var becomeReaper = sync.OnceFunc(func() { _ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) })

// adopt keeps the child's orphans below this process, where Sweep finds them, and ends the child if this
// process is killed outright.
func adopt(cmd *exec.Cmd) {
	becomeReaper()
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}
	}
}

// Disposable is exec.Command for a tool with nothing to clean up, which dies at once if this process is killed
// outright. Asking would not do: cicc can deadlock in its handler for SIGTERM.
func Disposable(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return cmd
}

// raise dies of a signal, where Go would do so without printing its stacks.
func raise(s syscall.Signal) {
	if s == syscall.SIGINT || s == syscall.SIGTERM || s == syscall.SIGHUP || s == syscall.SIGKILL {
		signal.Reset(s)
		_ = syscall.Kill(os.Getpid(), s)
		time.Sleep(time.Second)
	}
}

// fromTerminal reports whether a signal has most likely reached the whole process group already.
func fromTerminal(s syscall.Signal) bool {
	self, _ := stat(os.Getpid())
	return (s == syscall.SIGINT || s == syscall.SIGQUIT) && self.group == self.foreground
}

type info struct {
	state                              rune
	parent, group, session, foreground int
}

func stat(pid int) (info, bool) {
	data, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	var p info
	var terminal int
	if err == nil { // the name, in parentheses, may hold anything
		_, err = fmt.Sscanf(string(data[bytes.LastIndexByte(data, ')')+1:]), " %c %d %d %d %d %d",
			&p.state, &p.parent, &p.group, &p.session, &terminal, &p.foreground)
	}
	return p, err == nil
}

// Stopped reports whether a process is suspended, as by Ctrl-Z, and nothing that it started is still at work.
func Stopped(pid int) bool {
	p, ok := stat(pid)
	return ok && (p.state == 'T' || p.state == 't') && !slices.ContainsFunc(childrenOf(pid), isAtWork)
}

func isAtWork(pid int) bool {
	p, ok := stat(pid)
	return ok && p.state != 'Z' && !Stopped(pid)
}

func childrenOf(pid int) []int {
	var pids []int
	threads, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid))
	for _, thread := range threads {
		children, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%s/children", pid, thread.Name()))
		for field := range bytes.FieldsSeq(children) {
			if child, err := strconv.Atoi(string(field)); err == nil {
				pids = append(pids, child)
			}
		}
	}
	return pids
}

// signalTree signals root and every live process below it, and returns how many there were. It spares this
// process, and daemons such as sccache's server, which start a session of their own.
func signalTree(root int, s syscall.Signal) int {
	self, _ := stat(os.Getpid())
	entries, _ := os.ReadDir("/proc")
	children := map[int][]int{}
	for _, e := range entries {
		if pid, err := strconv.Atoi(e.Name()); err == nil {
			if p, ok := stat(pid); ok && p.state != 'Z' && p.session == self.session {
				children[p.parent] = append(children[p.parent], pid)
			}
		}
	}
	signalled := 0
	for queue := []int{root}; len(queue) > 0; queue = append(queue[1:], children[queue[0]]...) {
		if queue[0] != os.Getpid() && syscall.Kill(queue[0], s) == nil {
			signalled++
		}
	}
	return signalled
}

func peak(state *os.ProcessState) int64 {
	if usage, ok := state.SysUsage().(*syscall.Rusage); ok {
		return int64(usage.Maxrss) << 10 //nolint:unconvert // it is 32 bits wide on some CPUs
	}
	return 0
}

// resident adds up the memory of a process and those below it.
func resident(pid int) int64 {
	var size, pages int64
	statm, _ := os.ReadFile(fmt.Sprintf("/proc/%d/statm", pid))
	_, _ = fmt.Sscan(string(statm), &size, &pages)
	total := pages * int64(os.Getpagesize())
	for _, child := range childrenOf(pid) {
		total += resident(child)
	}
	return total
}
