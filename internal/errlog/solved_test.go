package errlog

import "testing"

func TestAnErrorThatIsSolvedIsNotTheCause(t *testing.T) {
	const solved, stub = `the "no kernel image is available" error`, "\nCUDA driver is a stub library"
	expectErrors(t, map[string]string{
		"I fixed " + solved + ". Now I get\nUnpicklingError: invalid load key": "",
		"After solving " + solved + ", I get" + stub:                           "stub-driver",
		"I thought I fixed " + solved + ", but:\n" + noImage:                   "no-kernel-image",
		"I have not fixed " + solved:                                           "no-kernel-image",
		"Has anybody solved " + solved + "?":                                   "no-kernel-image",
	})
}
