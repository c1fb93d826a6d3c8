package policy

import (
	"cmp"
	"os"

	"archc/internal/files"
	"archc/internal/fix"
	"archc/internal/host"
)

const (
	// FileName is what a policy file is called.
	FileName = "archc.toml"
	// FileVariable names the policy file; its value NoFile says that there is none.
	FileVariable = "ARCHC_POLICY"
	// NoFile stops the search for a policy file.
	NoFile = os.DevNull
)

// Sources is what a command adds to the environment and the policy file.
type Sources struct {
	File  string // --policy
	Flags Layer  // beat the environment
	Pins  Pins   // a mirror's variables; the environment beats them
}

// Load finds and reads the policy file, and resolves every setting.
func Load(s Sources) (*Policy, error) {
	path := cmp.Or(s.File, os.Getenv(FileVariable), s.Pins[FileVariable])
	var passedOver []foreignFile
	if path == "" {
		path, passedOver = search()
	}
	file, err := read(path)
	if err != nil {
		return nil, err
	}
	pins := FromEnv(func(name string) string { return s.Pins[name] }, "pinned ")
	p, err := Resolve(file, host.GPUs, s.Flags, FromEnv(os.Getenv, ""), pins)
	if err != nil {
		return nil, err
	}
	targets, hasTargets := p.written[KeyTargets]
	hasOwnTargets := hasTargets && !targets.InFile
	for _, foreign := range passedOver {
		m := foreign.message()
		if !foreign.isInOpenFolder && !hasOwnTargets { // the build would go on without the targets that were meant
			return nil, m.Fix.Errorf("%s", m.Text)
		}
		p.Warnings = append(p.Warnings, m)
	}
	return p, nil
}

func read(path string) (File, error) {
	if path == "" || path == NoFile {
		return File{}, nil
	}
	path = files.Abs(path)
	data, err := files.ReadRegular(path, maxFileSize)
	if err != nil {
		return File{}, fix.Advise("put a policy file there, or name another with --policy or %s", FileVariable).
			Errorf("cannot read the policy: %w", err)
	}
	return Parse(path, data)
}
