package fatbin

import (
	"encoding/hex"
	"strings"
)

// Mark starts the name of a variable of one byte, by which an image says what the shim found of one of its kernels. So
// the finding stays with the code through every cache, link and package.
type Mark string

// The marks.
const (
	// LeftOut says that the kernel had lost its work, and was taken out or made to trap.
	LeftOut Mark = "archc_left_out_"
	// Hollowed says that the kernel has lost its work, and stays as it is, since the build's own code does the same.
	Hollowed Mark = "archc_hollow_"
)

// For returns the variable's name for a kernel. The kernel's own name is in hexadecimal, so that a search of the
// symbols for a kernel that is left out does not find it.
func (m Mark) For(kernel string) string { return string(m) + hex.EncodeToString([]byte(kernel)) }

// marked returns the kernels that the image has a mark for.
func (c *Contents) marked(m Mark) []string {
	var kernels []string
	for _, variable := range c.Others {
		if digits, isMark := strings.CutPrefix(variable, string(m)); isMark {
			if name, err := hex.DecodeString(digits); err == nil {
				kernels = append(kernels, string(name))
			}
		}
	}
	return kernels
}

// LeavesOut reports whether the shim has taken a kernel out of the image.
func (c *Contents) LeavesOut() bool { return len(c.marked(LeftOut)) > 0 }
