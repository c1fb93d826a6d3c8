package main

import (
	"runtime"
	"strings"

	"archc/internal/release"
	"archc/internal/ui"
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
	return Version{ui.Schema, release.Version, release.Commit(), runtime.GOOS + "/" + runtime.GOARCH}
}

func (v Version) String() string {
	return "archc " + v.Version + " (" + strings.TrimSpace(v.Commit+" "+v.Platform) + ")"
}
