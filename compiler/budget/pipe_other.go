//go:build !unix

package budget

import (
	"errors"
	"os"
)

func makePipe(string) (*os.File, error) { return nil, errors.ErrUnsupported }
func isOpen(string) bool                { return false }
func ring(string)                       {}
