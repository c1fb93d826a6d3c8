package edit

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"archc/internal/fix"
	"archc/internal/list"
)

// delivery puts new contents in a place, and keeps true what lists that place. Runs at the same time take turns.
type delivery struct {
	place    string
	contents io.ReaderAt
	draft    *draft       // finished, with the contents; nil if they are in their place already
	prepare  func() error // may be nil; it runs during the turn, before anything is renamed
	shared   []string     // the files that prepare changes
}

// asEdit returns the delivery of a finished draft, which fails if the draft's source has changed in the meantime.
func (d *draft) asEdit() delivery {
	return delivery{place: d.path, contents: d.file, draft: d, prepare: d.source.checkUnchanged}
}

func (k *disk) deliver(ctx context.Context, d delivery) (err error) {
	mentions := k.listings.affectedBy(d.place)
	var sum digest
	if len(mentions) > 0 {
		if sum, err = digestOf(d.contents); err != nil {
			return err
		}
	}
	unlock, err := lockFolders(ctx, slices.Concat([]string{d.place}, listingsOf(mentions), d.shared))
	defer unlock()
	if err != nil {
		return err
	}
	drafts, err := relist(mentions, d.place, sum)
	for _, listing := range drafts {
		defer listing.discard()
	}
	if err = cmp.Or(err, context.Cause(ctx)); err == nil && d.prepare != nil {
		err = d.prepare()
	}
	if err != nil {
		return err
	}
	if d.draft != nil {
		drafts = slices.Insert(drafts, 0, d.draft)
	}
	return commit(drafts...)
}

// lockFolders locks the folders of some files, in an order that all runs share. A folder stays while its files are
// replaced, and its lock leaves nothing on the disk, also after a kill. The locks hold among the processes of one
// machine.
func lockFolders(ctx context.Context, paths []string) (unlock func(), err error) {
	const patience, pause = 2 * time.Minute, 5 * time.Millisecond
	var held []*flock.Flock
	unlock = func() {
		for _, lock := range held {
			_ = lock.Unlock()
		}
	}
	waiting, stop := context.WithTimeout(ctx, patience)
	defer stop()
	folders := list.Map(paths, func(path string) string { return resolved(filepath.Dir(path)) })
	for _, dir := range list.Distinct(folders) {
		lock := flock.New(dir, flock.SetFlag(os.O_RDONLY))
		held = append(held, lock)
		// Any other error says that this folder cannot be locked, by any run.
		if _, err := lock.TryLockContext(waiting, pause); errors.Is(err, context.DeadlineExceeded) {
			return unlock, fix.Advise("try again when that has ended").Errorf("another program holds a lock on %s", dir)
		}
	}
	return unlock, context.Cause(ctx)
}
