//go:build !linux

package edit

import (
	"errors"
	"os"
)

func createNameless(string) (*os.File, error) { return nil, errors.ErrUnsupported }
func giveName(*os.File, string) error         { return errors.ErrUnsupported }
