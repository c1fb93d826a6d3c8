package main

import (
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"archc/internal/release"
	"archc/internal/ui"
)

func versionCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "version", Short: "Print archc's version", Example: "  archc version", Args: noArguments}
	o := addOptions(cmd)
	cmd.RunE = func(*cobra.Command, []string) error {
		v := ThisVersion()
		return answer(o, v, func(out ui.Printer) { out.Line(v.String()) })
	}
	return cmd
}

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
