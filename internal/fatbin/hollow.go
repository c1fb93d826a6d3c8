package fatbin

import (
	"bytes"
	"slices"
	"strings"
)

// A kernel is hollow if it only leaves or traps; or if it complains first, with printf or assert, without a look at its
// parameters. This file tests PTX for that, and sass.go tests SASS. Both list what such a kernel may do, so an
// instruction that they do not know is work.

// isComplaint reports whether a device function is the one that printf or assert calls.
func isComplaint(function string) bool { return function == "vprintf" || function == "__assertfail" }

// ptxEffect is what the instructions of a kernel in PTX come to.
type ptxEffect struct {
	parameters                 []string
	works, prepares, complains bool
	mayChangeMemory            bool // beyond its block
	traps                      bool
}

var (
	idlePTX      = []string{"ret", "exit", "brkpt"}
	privatePTX   = []string{"st.local", "st.param", "st.shared", "prefetch", "prefetchu"}
	preparingPTX = []string{"mov", "cvta", "cvt", "add", "or", "and", "setp", "bra", "st.local", "st.param", "ld.param"}
)

// effectOfPTX reads the body of a kernel until it is known to work and to change memory.
func effectOfPTX(body []byte, parameters []string) ptxEffect {
	if bytes.Contains(body, []byte("st.global.")) { // as in nearly every kernel, and mostly near its end
		return ptxEffect{works: true, mayChangeMemory: true}
	}
	e := ptxEffect{parameters: parameters}
	for words := range instructionsIn(body) {
		if e.add(words); e.works && e.mayChangeMemory {
			break
		}
	}
	return e
}

// mayWrite reports whether an instruction may change memory that outlasts its block. Calls are left aside.
func mayWrite(words []string) bool {
	is := func(operation string) bool { return isOperation(words[0], operation) }
	return len(words) > 1 && (words[1] == "[" || is("atom")) && !slices.ContainsFunc(privatePTX, is)
}

// isOperation reports whether an instruction's first word is an operation, with or without further suffixes.
func isOperation(word, operation string) bool {
	suffixes, starts := strings.CutPrefix(word, operation)
	return starts && (suffixes == "" || suffixes[0] == '.')
}

// add takes an instruction's words.
func (e *ptxEffect) add(words []string) {
	is := func(operation string) bool { return isOperation(words[0], operation) }
	e.mayChangeMemory = e.mayChangeMemory || mayWrite(words) || is("call")
	switch {
	case e.works:
	case is("trap"):
		e.traps = true
	case words[0][0] == '.', slices.ContainsFunc(idlePTX, is):
	case slices.ContainsFunc(words, func(w string) bool { return slices.Contains(e.parameters, w) }):
		e.works = true
	case is("call") && slices.ContainsFunc(words, isComplaint):
		e.complains = true
	case slices.ContainsFunc(preparingPTX, is):
		e.prepares = true
	default:
		e.works = true
	}
}

// kernel returns the kernel whose whole body has this effect.
func (e ptxEffect) kernel(name string) Kernel {
	preparesInVain := e.prepares && !e.complains
	if e.works || preparesInVain {
		return Kernel{Name: name, isIdle: !e.mayChangeMemory}
	}
	return Kernel{Name: name, Hollow: true, traps: e.traps}
}
