package run

import (
	"cmp"
	"os"
	"slices"

	"archc/compiler/mirror"
	"archc/internal/buildenv"
	"archc/internal/cache"
	"archc/internal/files"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/record"
	"archc/internal/text"
	"archc/plugins"
)

// prepare makes the mirror and the shims' journal, and marks for a rebuild what another policy built.
func (b *Build) prepare() (cleanUp func(), err error) {
	if err := b.makeEnvironment(nil); err != nil {
		return nil, err
	}
	for _, warning := range b.env.Warnings {
		b.Log.Warning(warning)
	}
	journal, err := os.CreateTemp("", "archc-journal-")
	if err != nil {
		return nil, fix.Advise("set TMPDIR to a folder that you can write to").Errorf("%w", err)
	}
	b.journal = files.Real(journal.Name())
	stopSharing, releaseCaches := record.ShareMessages(b.journal), cache.Hold(b.env.Fingerprint)
	cleanUp = func() {
		stopSharing()
		b.followPolicyFile()
		releaseCaches()
		_ = os.Remove(b.journal)
	}
	info, err := journal.Stat()
	if err := cmp.Or(err, journal.Close(), b.restamp()); err != nil {
		cleanUp()
		return nil, err
	}
	b.start = info.ModTime() // by the clock that files get their times from
	return cleanUp, nil
}

func (b *Build) makeEnvironment(spared []string) (err error) {
	b.env, err = b.setup.Environment(buildenv.Options{
		Torch: b.python.Torch(), FromSource: b.FromSource, CatchNVCC: b.CatchNVCC, Steps: b.steps, Spared: spared,
	})
	return err
}

// restamp makes the command's build folders rebuild if the policy or the toolkit has changed.
func (b *Build) restamp() error {
	dirs := b.folders()
	b.restamped = dirs
	for _, dir := range dirs {
		if err := cmp.Or(b.setup.Stamps().Renew(dir), mirror.IgnorePolicyFile(dir)); err != nil {
			return fix.Advise("build as the user who owns it, or in a new folder").
				Errorf("cannot mark %s for a rebuild: %w", text.Printable(dir), err)
		}
	}
	b.reviveMirrors(dirs)
	return nil
}

// followPolicyFile leaves the build folders so that a later build without `archc run` notices an edit of the policy.
func (b *Build) followPolicyFile() {
	for _, dir := range slices.Concat(b.restamped, b.workedIn()) {
		_ = b.setup.Stamps().FollowPolicyFile(dir) // else the next compile there tries again
	}
}

// reviveMirrors looks after the mirrors that build folders name. Where that fails, a folder goes on with what it has.
func (b *Build) reviveMirrors(dirs []string) {
	var mirrors []mirror.Mirror
	for _, dir := range dirs {
		mirrors = append(mirrors, mirror.MentionedIn(mirror.BuildSettings(dir))...)
	}
	for _, m := range list.Distinct(mirrors) {
		if m != b.env.Mirror {
			_ = mirror.Revive(b.setup.MirrorSpec(b.env.Pins), m)
		}
	}
	for _, f := range plugins.Folders(dirs...) {
		for _, generated := range f.Generated {
			if !files.Exists(generated.Path) {
				_ = files.Write(generated.Path, generated.Content, 0o644)
			}
		}
	}
}
