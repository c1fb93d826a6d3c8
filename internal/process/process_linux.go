package process

import (
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strconv"
	"strings"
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

// raise kills this process with a signal, if it is one of which Go dies without printing its stacks.
func raise(s syscall.Signal) {
	switch s {
	case syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGKILL:
		signal.Reset(s)
		_ = syscall.Kill(os.Getpid(), s)
		time.Sleep(time.Second)
	}
}

// fromTerminal reports whether a signal has most likely reached the whole process group already.
func fromTerminal(s syscall.Signal) bool {
	self, _ := stat(os.Getpid())
	hasKey := s == syscall.SIGINT || s == syscall.SIGQUIT
	return hasKey && self.group == self.foreground
}

// readProc returns one of a process's files under /proc, or "" if the process is gone.
func readProc(pid int, name string) string {
	content, _ := os.ReadFile(fmt.Sprint("/proc/", pid, "/", name))
	return string(content)
}

// info is the start of a process's stat file.
type info struct {
	state                              string // T or t if it is suspended, and Z once it has ended
	parent, group, session, foreground int
}

func stat(pid int) (info, bool) {
	line := readProc(pid, "stat")
	afterName := line[strings.LastIndexByte(line, ')')+1:] // the name, in parentheses, may hold anything
	var p info
	var terminal int
	_, err := fmt.Sscan(afterName, &p.state, &p.parent, &p.group, &p.session, &terminal, &p.foreground)
	return p, err == nil
}

// Stopped reports whether a process is suspended, as by Ctrl-Z, and nothing that it started is still at work.
func Stopped(pid int) bool {
	p, _ := stat(pid)
	return strings.EqualFold(p.state, "T") && !slices.ContainsFunc(childrenOf(pid), isAtWork)
}

func isAtWork(pid int) bool {
	p, ok := stat(pid)
	return ok && p.state != "Z" && !Stopped(pid)
}

func childrenOf(pid int) []int {
	var pids []int
	threads, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid))
	for _, thread := range threads {
		for field := range strings.FieldsSeq(readProc(pid, "task/"+thread.Name()+"/children")) {
			if child, err := strconv.Atoi(field); err == nil {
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
			if p, ok := stat(pid); ok && p.state != "Z" && p.session == self.session {
				children[p.parent] = append(children[p.parent], pid)
			}
		}
	}
	signalled := 0
	for queue := []int{root}; len(queue) > 0; {
		pid := queue[0]
		queue = append(queue[1:], children[pid]...)
		if pid != os.Getpid() && syscall.Kill(pid, s) == nil {
			signalled++
		}
	}
	return signalled
}

// peak returns the most memory that a child, or any one process below it, has held.
func peak(state *os.ProcessState) int64 {
	if usage, ok := state.SysUsage().(*syscall.Rusage); ok {
		return int64(usage.Maxrss) << 10 //nolint:unconvert // it is 32 bits wide on some CPUs
	}
	return 0
}

// resident adds up the memory of a process and of all below it.
func resident(pid int) int64 {
	var size, pages int64
	_, _ = fmt.Sscan(readProc(pid, "statm"), &size, &pages)
	total := pages * int64(os.Getpagesize())
	for _, child := range childrenOf(pid) {
		total += resident(child)
	}
	return total
}
