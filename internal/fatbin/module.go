package fatbin

import (
	"strconv"
	"strings"

	"archc/internal/text"
)

// Module is the name that nvcc gives an object with relocatable device code, by which the object and its device link
// find each other.
type Module string

// The symbols that join them end in the module's name.
const (
	registersModule = "__cudaRegisterLinkedBinary_" // the device link defines it, and the object calls it at load
	wrapsModule     = "__fatbinwrap_"               // the object defines it, and the device link refers to it
)

var sourceInModule = text.Pattern(`^[0-9a-f]{8}_(\d+)_(\w+)`)

// Source returns the name of the module's source as far as it can be told, with _ for odd characters; or "".
func (m Module) Source() string {
	found := sourceInModule().FindStringSubmatch(string(m))
	if len(found) == 0 {
		return ""
	}
	length, _ := strconv.Atoi(found[1])
	name := found[2][:min(length, len(found[2]))]
	if dot := strings.LastIndex(name, "_"); dot > 0 {
		return name[:dot] + "." + name[dot+1:]
	}
	return name
}
