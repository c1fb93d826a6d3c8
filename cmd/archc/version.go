package main

import (
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"archc/cmd/archc/internal/release"
	"archc/cmd/archc/internal/report"
)

type versionAnswer struct {
	Schema   int    `json:"schema"`
	Version  string `json:"version"`
	Commit   string `json:"commit,omitempty"`
	Platform string `json:"platform"`
}

func thisVersion() versionAnswer {
	v := versionAnswer{Schema: report.Schema, Version: release.Version, Platform: runtime.GOOS + "/" + runtime.GOARCH}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, s := range info.Settings {
			if s.Key == "vcs.revision" {
				v.Commit = s.Value[:min(len(s.Value), 12)]
			} else if s.Key == "vcs.modified" && s.Value == "true" {
				v.Commit += "-modified"
			}
		}
	}
	return v
}

func (v versionAnswer) String() string {
	return "archc " + v.Version + " (" + strings.TrimSpace(v.Commit+" "+v.Platform) + ")"
}

func versionCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "version", Short: "Print archc's version", Example: "  archc version", Args: noArguments}
	o := addOptions(cmd)
	cmd.RunE = func(*cobra.Command, []string) error {
		v := thisVersion()
		return answer(o, v, func(out report.Printer) { out.Line(v.String()) })
	}
	return cmd
}
