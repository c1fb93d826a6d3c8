package main

import (
	"runtime/debug"
	"time"

	"github.com/spf13/cobra"

	"archc/internal/buildenv"
	"archc/internal/doctor"
	"archc/internal/fix"
	"archc/internal/policy"
	"archc/internal/python"
	"archc/internal/verify"
)

// policy resolves the settings, and says which policy files it passed over.
func (o *options) policy() (*policy.Policy, error) {
	p, err := policy.Load(o.Sources)
	if err != nil {
		return nil, err
	}
	for _, warning := range p.Warnings {
		stderr().Warning(warning)
	}
	return p, nil
}

// prepare resolves the flags of a command that leads into a build.
func (o *options) prepare(purpose buildenv.Purpose) (*buildenv.Build, error) {
	p, err := o.policy()
	if err != nil {
		return nil, err
	}
	b, err := buildenv.New(p, purpose, stderr())
	if err != nil {
		return nil, err
	}
	if b.Local {
		printLocalTargets(stderr(), p.Targets)
	}
	if err := b.Check(); err != nil {
		return nil, refuse(err)
	}
	return b, nil
}

func addMirrorDir(cmd *cobra.Command) *string {
	return cmd.Flags().String("dir", "", "put the mirror in this `folder`, readable by all, as a Docker image needs")
}

// inputs are the flags that say what verify and inspect read.
type inputs struct {
	*options
	python string
	deep   bool

	own, published bool
}

func (in *inputs) addMakerFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&in.own, "own", false, "you built these files, so no gap in them is taken to be meant")
	cmd.Flags().BoolVar(&in.published, "published", false,
		"they are as their makers publish them, who may choose kernels by GPU")
}

func (in *inputs) maker() (verify.Maker, error) {
	switch {
	case in.own && in.published:
		return 0, fix.Advise("give one of them").Errorf("--own and --published exclude each other")
	case in.own:
		return verify.ThisUser, nil
	case in.published:
		return verify.Publisher, nil
	}
	return verify.AnyMaker, nil
}

func addInputs(cmd *cobra.Command, groups ...[]policyFlag) *inputs {
	in := &inputs{options: addOptions(cmd, groups...)}
	cmd.Flags().StringVar(&in.python, "python", "",
		"read everything that this `interpreter` can load, without running it")
	cmd.Flags().BoolVar(&in.deep, "deep", false, "also open the images that no target loads, which may add warnings")
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if in.python != "" {
			return nil
		}
		return needs("a file or folder, or --python")(cmd, args)
	}
	return in
}

func (in *inputs) request(paths []string) (verify.Request, error) {
	p, err := in.policy()
	if err != nil {
		return verify.Request{}, err
	}
	maker, err := in.maker()
	if err != nil {
		return verify.Request{}, err
	}
	// Most runs are over in a moment, with a heap so small that a quarter of their time would go into collecting it.
	usual := debug.SetGCPercent(400)
	time.AfterFunc(100*time.Millisecond, func() { debug.SetGCPercent(usual) })
	req, err := verify.NewRequest(p, paths, in.python)
	req.Deep, req.Maker = in.deep, maker
	return req, err
}

// examination is the flags that doctor and why share.
type examination struct {
	*options
	python string
}

func addExamination(cmd *cobra.Command) *examination {
	own := flagsFor(policy.KeyNVCC, policy.KeyAllowJIT, policy.KeyStrict, policy.KeyIgnore)
	e := &examination{options: addOptions(cmd, targetFlags, own)}
	cmd.Flags().StringVar(&e.python, "python", "",
		"the `interpreter` whose packages to read, in place of the one on PATH")
	return e
}

func (e *examination) request() (req doctor.Request, err error) {
	req = doctor.Request{Named: e.namesTargets()}
	if req.Policy, err = e.policy(); err != nil {
		return req, err
	}
	if e.python == "" {
		req.Python = buildenv.DefaultPython()
		return req, nil
	}
	req.Python, err = python.Find(e.python)
	return req, err
}
