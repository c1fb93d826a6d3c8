package report

import (
	"runtime"
	"strings"

	"archc/cmd/archc/internal/release"
)

// Version is the answer of `archc version`.
type Version struct {
	Schema   int    `json:"schema"`
	Version  string `json:"version"`
	Commit   string `json:"commit,omitempty"`
	Platform string `json:"platform"`
}

// ThisVersion describes the running program.
func ThisVersion() Version {
	return Version{Schema, release.Version, release.Commit(), runtime.GOOS + "/" + runtime.GOARCH}
}

func (v Version) String() string {
	return "archc " + v.Version + " (" + strings.TrimSpace(v.Commit+" "+v.Platform) + ")"
}
