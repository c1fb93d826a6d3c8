package run

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"

	"archc/internal/errlog"
	"archc/internal/process"
	"archc/plugins"
)

// executeSeeingTorch runs the command, and once more without build isolation if it failed for want of the PyTorch that
// is installed. It does so only for pip or uv alone, which have then installed nothing; a script may have done
// anything.
func (b *Build) executeSeeingTorch(ctx context.Context) (process.Status, error) {
	status, err := b.executeKeepingLists(ctx)
	torch, s := b.python.Torch(), b.steps[0]
	isBare := len(b.steps) == 1 && s.Isolated && s.SeesInstalled != "" && !plugins.IsScript(b.Command)
	if err != nil || status.Code == 0 || !isBare || torch.Version == "" || !lacksTorch(errlog.Read(b.output)) {
		return status, err
	}
	b.Log.Message(fmt.Sprintf("the build needs the installed %s, which build isolation hides; "+
		"starting again as with --no-build-isolation", torch))
	b.more = append(b.more, s.SeesInstalled)
	b.steps[0].Isolated = false
	b.setup.Purpose.ForTorch = true
	if err := b.setup.Provide(b.setup.Policy.NVCC); err != nil {
		return status, err
	}
	if err := cmp.Or(b.makeEnvironment(nil), os.Truncate(b.journal, 0)); err != nil {
		return status, err
	}
	return b.executeKeepingLists(ctx)
}

// lacksTorch reports whether an isolated build had no PyTorch, could not fetch its own, or fetched one that does not go
// with the toolkit.
func lacksTorch(l errlog.Log) bool {
	return slices.ContainsFunc(l.Errors(), func(m errlog.Match) bool { return m.Shows == errlog.HiddenTorch })
}
