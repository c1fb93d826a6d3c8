package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"archc/archdb"
	"archc/archdb/files"
	"archc/archdb/host"
	"archc/archdb/policy"
	"archc/archdb/text"
	"archc/cmd/archc/internal/report"
	"archc/compiler/fatbin"
	"archc/plugins/scan"
)

const torchList = "TORCH_CUDA_ARCH_LIST"

type initAnswer struct {
	Schema  int      `json:"schema"`
	Path    string   `json:"path"`
	Targets []string `json:"targets"`
}

func initCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "init [flags]",
		Short: "Write a first archc.toml",
		Long: "Takes the targets from --target and --from, or else from this machine's GPUs and " + torchList + ".\n" +
			"It never overwrites a file.",
		Example: "  archc init --target t4,h100\n  archc init --from dist/ops.whl",
		Args:    noArguments,
	}
	o := addOptions(cmd, targetFlags)
	cmd.Flags().Lookup("policy").Usage = "the `file` to write, in place of archc.toml"
	from := cmd.Flags().String("from", "", "take the architectures of the binary, wheel or folder at this `path`")
	cmd.RunE = func(*cobra.Command, []string) error {
		path := cmp.Or(o.File, policy.FileName)
		starter, err := newStarter(o, *from)
		if _, statErr := os.Lstat(path); statErr == nil {
			err = fs.ErrExist
		} else if err != nil {
			return err
		} else {
			err = files.Create(path, starter.Encode())
		}
		if errors.Is(err, fs.ErrExist) {
			return fmt.Errorf("%s is there already, and was left as it is\nfix: edit it, or move it away first", text.Printable(path))
		} else if err != nil {
			return fmt.Errorf("cannot write the policy: %s\nfix: run this in a folder that you can write to", text.Printable(err.Error()))
		}
		return answer(o, initAnswer{report.Schema, files.Real(path), text.Strings(starter.Targets)}, func(out report.Printer) {
			out.Line(fmt.Sprintf("wrote %s for %s, from %s", path, text.List(starter.Targets), starter.Origin))
		})
	}
	return cmd
}

func newStarter(o *options, from string) (policy.Starter, error) {
	p, err := policy.Load(policy.Sources{File: policy.NoFile, Flags: o.Flags})
	if err != nil {
		return policy.Starter{}, err
	}
	var s policy.Starter
	var origins []string
	add := func(origin string, targets []archdb.Target) {
		known := slices.Clone(s.Targets)
		for _, t := range targets {
			if !slices.ContainsFunc(known, func(u archdb.Target) bool { return u.Arch == t.Arch }) {
				s.Targets = append(s.Targets, t)
			}
		}
		if len(targets) > 0 {
			origins = append(origins, origin)
		}
	}
	add(p.Origin(policy.KeyTargets), p.Targets)
	var more []archdb.Target
	switch list := os.Getenv(torchList); {
	case from != "":
		more, s.PTX, err = architecturesIn(from)
		add(from, more)
	case len(s.Targets) == 0:
		local, _ := host.GPUs()
		add("this machine's GPUs", local)
		if more, s.PTX, err = parseTorchList(list); err != nil {
			err = fmt.Errorf("%s: %w", torchList, err)
		}
		add(torchList, more)
	}
	if err == nil && len(s.Targets) == 0 {
		err = fmt.Errorf("no targets: no GPU is visible, and %s is not set\nfix: name them: archc init --target t4,h100; `archc gpus` lists the names", torchList)
	}
	s.Targets, s.Origin = p.WithDriver(s.Targets), strings.Join(origins, " and ")
	return s, err
}

func parseTorchList(list string) (targets []archdb.Target, ptx []archdb.Arch, err error) {
	items := strings.FieldsFunc(list, func(r rune) bool { return strings.ContainsRune(" ;,\t\n", r) })
	for _, item := range items {
		if arch, ok := archdb.ParseArch(item); ok && strings.HasSuffix(strings.ToUpper(item), "+PTX") {
			ptx = append(ptx, arch)
		}
	}
	targets, err = archdb.ParseTargets(items, host.GPUs)
	return targets, ptx, err
}

// architecturesIn lists the GPUs that the code under a path was built for. An `a` or `f` image counts for its GPU,
// as it is the build's business which sources need one.
func architecturesIn(path string) (targets []archdb.Target, ptx []archdb.Arch, err error) {
	var mu sync.Mutex
	var codes []archdb.Code
	if err = scan.Check(path); err == nil {
		(&scan.Scanner{Depth: fatbin.Usual, Visit: func(it scan.Item) {
			mu.Lock()
			defer mu.Unlock()
			if it.Err != nil || it.File.Damage != nil {
				err = fmt.Errorf("%s is damaged", it.Path)
				return
			}
			codes = archdb.SortedCodes(append(codes, it.File.Codes()...))
		}}).Scan(path)
	}
	if err == nil && len(codes) == 0 {
		err = fmt.Errorf("%s holds no device code", path)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("%s\nfix: give --from a library, program or wheel that has CUDA kernels", text.Printable(err.Error()))
	}
	for _, c := range codes { // SASS comes first
		if c.Kind == archdb.PTX && c.IsPlain() {
			ptx = append(ptx, c.Arch)
		}
		if (c.Kind == archdb.SASS || codes[0].Kind != archdb.SASS) && !slices.ContainsFunc(targets, func(t archdb.Target) bool { return t.Arch == c.Plain() }) {
			targets = append(targets, c.Plain().Target())
		}
	}
	return targets, ptx, nil
}
