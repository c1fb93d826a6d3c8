package slurm

import (
	"cmp"
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"

	"archc/internal/files"
	"archc/internal/fix"
	"archc/internal/process"
	"archc/internal/text"
)

// Check fails unless the nodes share a folder and have nvcc. It asks them once for a job, so a node that is lost later
// fails no compile.
func (a Allocation) Check(ctx context.Context, shared, nvcc string) error {
	passed := a.note("passed", shared, nvcc)
	defer lockNote(ctx, passed)()
	if files.Exists(passed) {
		return nil
	}
	if err := a.askNodes(ctx, a.Terms(ctx), shared, nvcc); err != nil {
		return err
	}
	writeNote(passed, nil)
	return nil
}

// checkScript answers with its status, which srun passes on. srun's own failures have other statuses.
const (
	checkScript = `test -r "$1" && echo >"$1.$SLURMD_NODENAME" || exit 71; test -x "$2" || exit 72`
	unshared    = 71
	noNVCC      = 72
)

var newAllocation = fix.Fix{Advice: "start the build in a new allocation" + turnOff}

// askNodes runs checkScript on every node. It passes over a node that does not answer, if another does: a step that
// goes there is only lost.
func (a Allocation) askNodes(ctx context.Context, t Terms, shared, nvcc string) error {
	const patience, atOnce = time.Minute, 32
	if len(t.Hosts) == 0 {
		return newAllocation.Errorf("scontrol does not name the nodes of job %s", text.Printable(a.Job))
	}
	dir, err := os.MkdirTemp(shared, "archc-shared-")
	if err != nil {
		return fix.Advise("set TMPDIR to a folder that you can write to, and that the nodes share").Errorf("%w", err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	token := filepath.Join(dir, rand.Text())
	if err := os.WriteFile(token, nil, 0o600); err != nil {
		return err
	}
	statuses := make([]process.Status, len(t.Hosts))
	complaints := make([]string, len(t.Hosts))
	var group errgroup.Group
	group.SetLimit(atOnce)
	for i, node := range t.Hosts {
		group.Go(func() (err error) {
			ctx, cancel := context.WithTimeout(ctx, patience)
			defer cancel()
			flags := append([]string{"--nodelist=" + node}, t.CheckFlags...)
			statuses[i], complaints[i], err = a.step(ctx, os.Environ(), flags, checkScript, token, nvcc)
			return err
		})
	}
	if err := cmp.Or(group.Wait(), ctx.Err()); err != nil {
		return err
	}

	var apart, withoutNVCC []string
	anyAnswered := false
	for i, node := range t.Hosts {
		switch s := statuses[i]; {
		case s.Code == unshared, s.OK() && !files.Exists(token+"."+node):
			apart = append(apart, node)
		case s.Code == noNVCC:
			withoutNVCC = append(withoutNVCC, node)
		case s.OK():
			anyAnswered = true
		}
	}
	const mostNamed = 5
	switch {
	case len(apart) > 0:
		const advice = "set TMPDIR to a folder that every node mounts, " +
			"such as one in your home or the cluster's scratch space"
		return fix.Advise(advice).Errorf(`remote = "slurm", but TMPDIR, %s, is not shared with %s`,
			text.Printable(shared), text.Few(apart, mostNamed))
	case len(withoutNVCC) > 0:
		return fix.Advise("use a toolkit that every node has at the same path").Errorf(
			`remote = "slurm", but %s is missing on %s`, text.Printable(nvcc), text.Few(withoutNVCC, mostNamed))
	case !anyAnswered:
		complaint := cmp.Or(cmp.Or(complaints...), "none answered in a minute")
		return newAllocation.Errorf("no node of job %s runs a step: %s", text.Printable(a.Job), complaint)
	}
	return nil
}
