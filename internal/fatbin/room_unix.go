//go:build unix

package fatbin

import "golang.org/x/sys/unix"

// allocate takes memory from the system itself. In Go's heap, buffers would let as much garbage pile up beside them.
func allocate(size int) ([]byte, error) {
	return unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
}

func release(buffer []byte) { _ = unix.Munmap(buffer[:cap(buffer)]) }
