package nvcc

import (
	"bytes"

	"archc/archdb"
	"archc/internal/files"
	"archc/internal/host"
	"archc/internal/text"
)

// releaseLine is what nvcc, ptxas and nvlink print of their version: the release, and then the build.
var releaseLine = text.Pattern(`release (\d+\.\d+)(?:, V([\d.]+))?`)

// parseRelease reads the output of a tool's --version. The version is zero if the output names none.
func parseRelease(said string) (version archdb.CUDA, build string) {
	m := releaseLine().FindStringSubmatch(said)
	if m == nil {
		return 0, ""
	}
	version, _ = archdb.ParseCUDA(m[1])
	return version, m[2]
}

// AskVersion runs one of a toolkit's programs to learn its CUDA version, or returns zero if it does not answer.
func AskVersion(program string) archdb.CUDA {
	said, _ := host.Ask(program, "--version")
	version, _ := parseRelease(said)
	return version
}

// ReadVersion finds the CUDA version in the bytes of one of a toolkit's programs or libraries, or returns zero. Only a
// script is run.
func ReadVersion(path string) archdb.CUDA {
	const largest, longestLine = 1 << 30, 32
	content, _ := files.ReadRegular(path, largest)
	if bytes.HasPrefix(content, []byte("#!")) {
		return AskVersion(path)
	}
	for _, rest := range bytes.Split(content, []byte("Cuda compilation tools, "))[1:] {
		if version, _ := parseRelease(string(rest[:min(len(rest), longestLine)])); version != 0 {
			return version
		}
	}
	return 0
}
