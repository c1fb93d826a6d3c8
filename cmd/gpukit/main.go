// Command gpukit holds archc's verdicts against real launches. It has two halves, which run on different machines.
//
// Given a folder, it builds the kit there: probes, two builds of the sample project's ops, a copy of archc, and a copy
// of itself named check. Here a probe is one small kernel, built in one way. Run this half from the top of the
// repository, through ./dev.
//
// Started as check, it launches the kit's files on the machine's first GPU, and prints archc's verdict beside what
// happened. It exits 0 if they agree, 1 if not, and 2 if it could not find out.
package main

import (
	"fmt"
	"os"
	"path/filepath"

	"archc/internal/text"
)

func main() {
	switch {
	case filepath.Base(os.Args[0]) == "check":
		wrong, err := checkKit()
		if err != nil {
			fail(2, "check:", err)
		}
		if wrong > 0 {
			fmt.Printf("not ok: %s wrong\n", text.Count(wrong, "verdict"))
			os.Exit(1)
		}
		fmt.Println("ok: no launch contradicts archc")
	case len(os.Args) == 2:
		if err := buildKit(os.Args[1]); err != nil {
			fail(1, "gpu-kit:", err)
		}
		fmt.Printf("Copy %s to a Linux machine with a GPU, and run its ./check.\n", os.Args[1])
	default:
		fail(2, "usage: gpukit FOLDER")
	}
}

func fail(status int, message ...any) {
	fmt.Fprintln(os.Stderr, message...)
	os.Exit(status)
}
