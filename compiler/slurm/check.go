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

// Check fails unless the nodes share a folder and have nvcc. It asks them once for a job, so one that is lost later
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

// probe answers with its status, which srun passes on. srun's own failures have others.
const (
	probe    = `test -r "$1" && echo >"$1.$SLURMD_NODENAME" || exit 71; test -x "$2" || exit 72`
	unshared = 71
	noNVCC   = 72
)

// askNodes passes over a node that does not answer, if another does: a step that goes there is only lost.
func (a Allocation) askNodes(ctx context.Context, t Terms, shared, nvcc string) error {
	const patience, atOnce = time.Minute, 32
	again := fix.Advise("start the build in a new allocation%s", turnOff)
	nodes := t.Hosts
	if len(nodes) == 0 {
		return again.Errorf("scontrol does not name the nodes of job %s", text.Printable(a.Job))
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
	statuses, complaints := make([]process.Status, len(nodes)), make([]string, len(nodes))
	var group errgroup.Group
	group.SetLimit(atOnce)
	for i, node := range nodes {
		group.Go(func() (err error) {
			ctx, cancel := context.WithTimeout(ctx, patience)
			defer cancel()
			flags := append([]string{"--nodelist=" + node}, t.ProbeFlags...)
			statuses[i], complaints[i], err = a.step(ctx, os.Environ(), flags, probe, token, nvcc)
			return err
		})
	}
	if err := cmp.Or(group.Wait(), ctx.Err()); err != nil {
		return err
	}
	var apart, without []string
	answered := false
	for i, node := range nodes {
		switch s := statuses[i]; {
		case s.Code == unshared, s.OK() && !files.Exists(token+"."+node):
			apart = append(apart, node)
		case s.Code == noNVCC:
			without = append(without, node)
		case s.OK():
			answered = true
		}
	}
	const mostNamed = 5
	switch {
	case apart != nil:
		return fix.Advise("set TMPDIR to a folder that every node mounts, such as one in your home or the cluster's scratch space").
			Errorf(`remote = "slurm", but TMPDIR, %s, is not shared with %s`, text.Printable(shared), text.Few(apart, mostNamed))
	case without != nil:
		return fix.Advise("use a toolkit that every node has at the same path").
			Errorf(`remote = "slurm", but %s is missing on %s`, text.Printable(nvcc), text.Few(without, mostNamed))
	case !answered:
		return again.Errorf("no node of job %s runs a step: %s", text.Printable(a.Job), cmp.Or(cmp.Or(complaints...), "none answered in a minute"))
	}
	return nil
}
