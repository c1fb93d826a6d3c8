package process

import (
	"os"
	"os/signal"
	"syscall"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

// openLike returns both ends of a pipe, or for a terminal those of another that keeps its size. Until stop is called, a
// write to an output that nobody reads is an error, and does not end this process.
func openLike(like *os.File) (out, in *os.File, stop func(), err error) {
	if out, in = openTerminalLike(like); out == nil {
		if out, in, err = os.Pipe(); err != nil {
			return nil, nil, nil, err
		}
	}
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGWINCH, syscall.SIGPIPE)
	go func() {
		for range signals {
			_ = pty.InheritSize(like, in) // a pipe has none
		}
	}()
	return out, in, func() {
		signal.Stop(signals)
		close(signals)
	}, nil
}

// openTerminalLike returns nil if like is no terminal, or none can be had.
func openTerminalLike(like *os.File) (out, in *os.File) {
	modes, err := unix.IoctlGetTermios(int(like.Fd()), unix.TCGETS)
	if err != nil {
		return nil, nil
	}
	blocking, in, err := pty.Open()
	if err != nil {
		return nil, nil
	}
	defer func() { _ = blocking.Close() }()
	modes.Oflag &^= unix.OPOST // the real terminal ends the lines
	_ = unix.IoctlSetTermios(int(in.Fd()), unix.TCSETS, modes)
	_ = pty.InheritSize(like, in)
	// Only a file that does not block can have a deadline.
	fd, err := unix.FcntlInt(blocking.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil || unix.SetNonblock(fd, true) != nil {
		_ = in.Close()
		return nil, nil
	}
	return os.NewFile(uintptr(fd), blocking.Name()), in
}
