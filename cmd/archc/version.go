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
		v := thisVersion()
		return answer(o, v, func(out ui.Printer) { out.Line(v.String()) })
	}
	return cmd
}

// versionAnswer is the answer of `archc version`.
type versionAnswer struct {
	Schema   int    `json:"schema"`
	Version  string `json:"version"`
	Commit   string `json:"commit,omitempty"`
	Platform string `json:"platform"`
}

// thisVersion describes the running program.
func thisVersion() versionAnswer {
	return versionAnswer{ui.Schema, release.Version, release.Commit(), runtime.GOOS + "/" + runtime.GOARCH}
}

func (v versionAnswer) String() string {
	return "archc " + v.Version + " (" + strings.TrimSpace(v.Commit+" "+v.Platform) + ")"
}
