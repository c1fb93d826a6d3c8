package run

import (
	"context"
	"os"

	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/process"
	"archc/internal/record"
)

// executeKeepingLists runs the command so that no project loses its own list of architectures.
//
// A project that pip fetches may compute its default for a variable which archc has set. Only the shim sees that, at
// the first compile, and it then stops the build. pip has installed nothing by then, so the command can start again
// without the variable.
func (b *Build) executeKeepingLists(ctx context.Context) (process.Status, error) {
	if len(b.steps) != 1 || !b.onlyPackages() {
		return b.execute(ctx)
	}
	status, err := b.execute(ctx, record.MayRestartVariable+"=1")
	stopped, isStopped := list.Find(b.events, func(e record.Event) bool { return e.WantsUnset != "" })
	if err != nil || !isStopped || status.OK() || status.Signal != 0 {
		return status, err
	}
	variable := stopped.WantsUnset
	b.Log.Warning(fix.Problem{
		Text: "starting again without " + variable + ", so that the project can choose its own list",
	})
	status, err = b.restart(ctx, variable)
	if err != nil || status.OK() || status.Signal != 0 || len(b.events) > 0 {
		return status, err
	}
	b.Log.Warning(fix.Problem{
		Text: "the project cannot choose a list on this machine; starting again with " + variable,
	})
	return b.restart(ctx)
}

// restart runs the command again with an empty journal, and with some variables left unset.
func (b *Build) restart(ctx context.Context, spared ...string) (process.Status, error) {
	if err := b.makeEnvironment(spared); err != nil {
		return process.Status{}, err
	}
	if err := os.Truncate(b.journal, 0); err != nil {
		return process.Status{}, err
	}
	return b.execute(ctx)
}
