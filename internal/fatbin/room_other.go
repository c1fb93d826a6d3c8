//go:build !unix

package fatbin

func allocate(size int) ([]byte, error) { return make([]byte, size), nil }

func release([]byte) {}
