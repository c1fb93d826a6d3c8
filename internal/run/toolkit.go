package run

import (
	"fmt"
	"slices"

	"archc/compiler/mirror"
	"archc/compiler/nvcc"
	"archc/internal/fix"
	"archc/internal/policy"
	"archc/internal/text"
	"archc/plugins"
)

// keepFoldersToolkit goes on with the toolkit that a build folder was configured with, as the build would without
// archc. The folder links that toolkit's libraries, which do not go with another major version's code.
func (b *Build) keepFoldersToolkit() error {
	if slices.ContainsFunc(b.Command, startsAfresh().MatchString) {
		return nil
	}
	for _, f := range plugins.Folders(b.folders()...) {
		first, isOther := b.otherToolkitOf(f)
		if !isOther || first.Version.Matches(b.setup.Toolkit.Version) {
			continue
		}
		found := fmt.Sprintf("%s found %s's libraries for %s", f.Tool, first, text.Printable(f.Path))
		if b.setup.Policy.NVCC != "" {
			b.Log.Warning(fix.Problem{
				Text: fmt.Sprintf("%s, and goes on linking them with what %s compiles", found, b.setup.Toolkit),
				Fix:  fix.Advise("configure a new folder"),
			})
			continue
		}
		b.Log.Warning(fix.Problem{
			Text: found + ", so that toolkit compiles it",
			Fix:  fix.Advise("for %s, configure a new folder", b.setup.Toolkit),
		})
		if err := b.setup.Provide(first.NVCC); err != nil {
			return err
		}
		return b.setup.Check()
	}
	return nil
}

// startsAfresh matches a word of a command that may throw a build folder's settings away.
var startsAfresh = text.Pattern(`--fresh\b|\brm\s`)

// otherToolkitOf returns the toolkit behind the mirror that a folder is fixed to, unless that is this run's.
func (b *Build) otherToolkitOf(f plugins.Folder) (nvcc.Toolkit, bool) {
	mirror, ok := mirror.Of(f.Compiler)
	if !ok {
		return nvcc.Toolkit{}, false
	}
	pins, _ := mirror.Pins()
	path := pins[policy.KeyNVCC.Variable()]
	if path == "" || path == b.setup.Toolkit.NVCC {
		return nvcc.Toolkit{}, false
	}
	toolkit, err := nvcc.Ask(path)
	return toolkit, err == nil
}
