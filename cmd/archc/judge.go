package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/spf13/cobra"

	"archc/archdb/policy"
	"archc/archdb/text"
	"archc/cmd/archc/internal/report"
	"archc/cmd/archc/internal/survey"
	"archc/compiler/fatbin"
	"archc/compiler/record"
	"archc/plugins/python"
	"archc/plugins/scan"
)

// inputs are the flags that say what verify and inspect read.
type inputs struct {
	python string
	deep   bool
}

func addInputs(cmd *cobra.Command) *inputs {
	in := &inputs{}
	cmd.Flags().StringVar(&in.python, "python", "", "read everything that this `interpreter` can load, without running it")
	cmd.Flags().BoolVar(&in.deep, "deep", false, "search every section, and open every image")
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if in.python != "" {
			return nil
		}
		return needs("a file or folder, or --python")(cmd, args)
	}
	return in
}

// request checks that the inputs can be read at all.
func (in *inputs) request(p *policy.Policy, paths []string) (survey.Request, error) {
	req := survey.Request{Arguments: survey.Paths(paths...), Policy: p, Deep: in.deep, Progress: scanProgress}
	for _, path := range paths {
		if err := scan.Check(path); err != nil {
			return req, fmt.Errorf("%s\nfix: name a file or folder that you can read", text.Printable(err.Error()))
		}
	}
	if in.python != "" {
		env, err := python.Find(in.python)
		if err != nil {
			return req, err
		}
		req.Torch, req.Installed = env.Torch(), python.Installed(env.Sites...)
		req.Arguments = append(req.Arguments, survey.Environment(env, req.Installed))
	}
	return req, nil
}

func scanProgress(s *scan.Scanner) (stop func()) {
	return report.Progress(func() string { return text.Count(int(s.Files.Load()), "file") + " read" })
}

func verifyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify [flags] PATH...",
		Short: "Say whether files will run on the targets",
		Long: "Judges objects, libraries, programs, wheels, archives, folders and saved container images against each\n" +
			"target. It needs no GPU, toolkit or Python, and never runs what it reads.",
		Example: "  archc verify --target t4@535,h100 dist/*.whl\n  archc verify --target rtx-5090 --python .venv/bin/python",
	}
	o, in := addOptions(cmd, targetFlags, verdictFlags), addInputs(cmd)
	recordFile := cmd.Flags().String("record", "", "the `file` from `archc run --record`, which shows what rules exempt")
	all := cmd.Flags().Bool("all", false, "list every file and kernel, healthy or not")
	cmd.RunE = func(_ *cobra.Command, paths []string) error {
		p, err := policy.Load(o.Sources)
		if err != nil {
			return err
		}
		req, err := in.request(p, paths)
		if err == nil && len(p.Targets) == 0 {
			err = p.UseLocalGPUs()
		}
		if err == nil && *recordFile != "" {
			req.Record, err = record.Load(*recordFile)
		}
		if err != nil {
			return err
		}
		req.Named = o.namesTargets()
		r := survey.Run(req)
		if err := answer(o, report.VerdictsOf(r), func(out report.Printer) { out.Verdicts(r, *all) }); err != nil || r.OK {
			return err
		}
		return errNo
	}
	return cmd
}

func inspectCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "inspect [flags] PATH...",
		Short:   "Show the images, toolkit, kernels and sizes in files",
		Example: "  archc inspect --target t4 build/libops.so",
	}
	o, in := addOptions(cmd, targetFlags), addInputs(cmd)
	kernels := cmd.Flags().Bool("kernels", false, "list every kernel, however large the file")
	cmd.RunE = func(_ *cobra.Command, paths []string) error {
		p, err := policy.Load(o.Sources)
		if err != nil {
			return err
		}
		req, err := in.request(p, paths)
		if err != nil {
			return err
		}
		inventory := inspect(req, paths, *kernels)
		err = answer(o, inventory, func(out report.Printer) { out.Inventory(inventory, p.Targets, *kernels) })
		if err == nil && slices.ContainsFunc(inventory.Files, func(f report.FileInventory) bool { return f.Error != "" }) {
			err = errors.New("not everything could be read\nfix: download or build those files again")
		}
		return err
	}
	return cmd
}

// inspect lists the files with device code, and any file that was named.
func inspect(req survey.Request, named []string, kernels bool) report.Inventory {
	inventory := report.Inventory{Schema: report.Schema, Files: []report.FileInventory{}}
	var mu sync.Mutex
	scanner := &scan.Scanner{Depth: fatbin.Usual, Visit: func(it scan.Item) {
		f := report.InventoryOf(it, req.Policy.Targets, kernels)
		mu.Lock()
		defer mu.Unlock()
		if len(f.Containers) == 0 && f.Error == "" && !slices.Contains(named, it.Path) {
			inventory.HostOnly++
		} else {
			inventory.Files = append(inventory.Files, f)
		}
	}}
	if req.Deep {
		scanner.Depth = fatbin.Deep
	}
	defer scanProgress(scanner)()
	for _, arg := range req.Arguments {
		scanner.Scan(arg.Paths...)
	}
	slices.SortStableFunc(inventory.Files, func(a, b report.FileInventory) int { return cmp.Compare(a.Path, b.Path) })
	return inventory
}
