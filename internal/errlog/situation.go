package errlog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"archc/archdb"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/text"
	"archc/internal/toolkits"
)

// Situation is all else that is known where an error has happened. Its methods join that to a signature's words. The
// zero value knows nothing.
type Situation struct {
	Targets   []archdb.Target
	Facts     Facts
	Trace     Trace
	Platforms []Platform

	// LacksCompilers says that `archc run` cannot get the compilers that a build needs.
	LacksCompilers bool
}

// Explain returns an error's cause, and its fix in this situation. The fix may be zero.
func (s Situation) Explain(m Match) fix.Problem {
	usual := s.fixOf(m, m.Fix, m.Command)
	isRunOfNoUse := s.IsByHand() || s.LacksCompilers || usual.Command.IsZero()
	switch {
	case !m.isCuredByRun():
	case isRunOfNoUse:
		usual = s.fixOf(m, cmp.Or(m.ByHand, m.Still), "")
	case m.ByHand != "" && s.hasOldTorch():
		usual.Advice = s.say(m, m.ByHand) + ". Or " + usual.Advice
	}
	return fix.Problem{Text: s.say(m, m.Cause), Fix: s.Adapt(m.Needs, usual)}
}

// hasOldTorch reports whether PyTorch is for a CUDA that archc cannot fetch, so that `archc run` depends on what is
// installed. Where the log does not show PyTorch's CUDA, it goes by the toolkit's.
func (s Situation) hasOldTorch() bool {
	version := cmp.Or(s.Facts.Torch.CUDA, s.someToolkit())
	return s.Trace.IsTorch && version != 0 && toolkits.InstallCommand(version).IsZero()
}

// Cleared returns the words for an error that the facts show to be harmless.
func (s Situation) Cleared(m Match) string { return s.say(m, m.Cleared) }

// IsByHand reports whether builds go past archc's nvcc here, so that `archc run` cures nothing.
func (s Situation) IsByHand() bool {
	return slices.ContainsFunc(s.Platforms, func(p Platform) bool { return p.IsByHand })
}

// Adapt returns a fix as it goes on the first platform that meets a need in a way of its own.
func (s Situation) Adapt(need Need, usual fix.Fix) fix.Fix {
	for _, p := range s.Platforms {
		a, _ := list.Find(p.Answers, func(a answer) bool { return slices.Contains(a.Needs, need) })
		if own := s.fixOf(Match{}, a.Fix, a.Command); own.Advice != "" {
			return own
		}
		if besides := s.say(Match{}, a.Besides); besides != "" {
			usual.Advice += "; " + besides
			return usual
		}
	}
	return usual
}

// Phrase returns the platform's words for something that platforms.toml names under says.
func (s Situation) Phrase(name string) string {
	for _, p := range s.Platforms {
		if words, has := p.Says[name]; has {
			return s.say(Match{}, words)
		}
	}
	return s.say(Match{}, platforms().Says[name])
}

// forLinuxShell is a command that works in no other shell.
var forLinuxShell = text.Pattern(`^(?:sudo|unset|export|env) `)

// fixOf leaves out a command that lacks a value, or that the platform's shell cannot run.
func (s Situation) fixOf(m Match, advice, command wording) fix.Fix {
	f := fix.Fix{Advice: s.say(m, advice)}
	quoted := func(gap string) string {
		value := s.valueOf(m, gap)
		if value == "" || gap == "run" || slices.Contains(phrases, gap) {
			return value
		}
		return text.Quote(value) // it is the log's own text
	}
	line, isWhole := command.filledBy(filler{valueOf: quoted, isOn: s.IsOn})
	hasOwnShell := slices.ContainsFunc(s.Platforms, func(p Platform) bool { return p.HasOwnShell })
	if isWhole && (!hasOwnShell || !forLinuxShell().MatchString(line)) {
		f.Command = fix.Shell(line)
	}
	return f
}

func (s Situation) say(m Match, w wording) string {
	filled, _ := w.filledBy(filler{valueOf: func(gap string) string { return s.valueOf(m, gap) }, isOn: s.IsOn})
	return filled
}

// IsOn reports whether the log shows a platform of platforms.toml.
func (s Situation) IsOn(platform string) bool {
	return slices.ContainsFunc(s.Platforms, func(p Platform) bool { return p.Name == platform })
}

// valueOf fills a gap such as "nvcc" or "1:ptx_cuda:driver". It returns "" for what is not known.
func (s Situation) valueOf(m Match, gap string) (value string) {
	names := strings.Split(gap, ":")
	switch name := names[0]; {
	case name == "1":
		value = m.Groups[0]
	case name == "2":
		value = m.Groups[1]
	case slices.Contains(phrases, name):
		value = s.Phrase(name)
	default:
		value = values[name](s)
	}
	for _, name := range names[1:] {
		if value != "" {
			value = conversions[name](value)
		}
	}
	return value
}

func isValue(name string) bool {
	return name == "1" || name == "2" || slices.Contains(phrases, name) || values[name] != nil
}

// phrases are the gaps that platforms.toml fills.
var phrases = []string{"option", "pip", "loader_path", "drivers_cuda", "your_driver", "driver_report"}

// values are the gaps that the log's facts fill.
var values = map[string]func(Situation) string{
	"run":     Situation.run,
	"targets": func(s Situation) string { return archdb.Names(s.Targets) },
	"gpu":     func(s Situation) string { return s.onlyTarget().Name },
	"sm":      func(s Situation) string { return unlessZero(int(s.onlyTarget().Arch.Capability)) },
	"toolkit": Situation.toolkit,

	"driver":      Situation.driverAsShown,
	"driver_cuda": func(s Situation) string { return unlessZero(s.driver().CUDA) },
	"nvcc":        func(s Situation) string { return unlessZero(s.Facts.NVCC) },
	"cuda":        func(s Situation) string { return unlessZero(s.someToolkit()) },
	"newest_cuda": func(Situation) string { return archdb.NewestToolkit().String() },
	"gcc":         func(s Situation) string { return unlessZero(s.Facts.GCC) },
	"torch":       Situation.torch,
	"torch_cuda":  func(s Situation) string { return unlessZero(s.Facts.Torch.CUDA) },
	"package":     func(s Situation) string { return s.Trace.Innermost(HasDeviceCode) },
}

// someToolkit is the version of the log's toolkit, or else of any CUDA that it names with no word on whose it is.
func (s Situation) someToolkit() archdb.CUDA {
	return cmp.Or(s.Facts.NVCC, s.Facts.BuiltWith, s.Facts.SomeCUDA)
}

// run is `archc run` with the targets, where that is of use. Without any, it builds for the GPUs of its machine.
func (s Situation) run() string {
	switch {
	case s.IsByHand():
		return ""
	case len(s.Targets) == 0:
		return "archc run"
	}
	return text.Command("archc", "run", "--target", archdb.Names(s.Targets))
}

// onlyTarget is zero unless all the targets are of one architecture.
func (s Situation) onlyTarget() archdb.Target {
	first := list.FirstOr(s.Targets, archdb.Target{})
	if !list.Every(s.Targets, func(t archdb.Target) bool { return t.Arch == first.Arch }) {
		return archdb.Target{}
	}
	return first
}

func (s Situation) toolkit() string {
	if len(s.Targets) == 0 {
		return ""
	}
	return unlessZero(archdb.ToolkitFor(s.Targets))
}

func (s Situation) driver() archdb.Driver {
	if own := list.FirstOr(s.Targets, archdb.Target{}).Driver; own.CUDA != 0 {
		return own
	}
	return s.Facts.Driver
}

// driverAsShown keeps the number that a Jetson's log has, since several JetPacks may share it.
func (s Situation) driverAsShown() string {
	d := s.driver()
	number, isShown := list.Find(s.Facts.Read, func(f Fact) bool { return f.Kind == Driver })
	switch {
	case d.CUDA == 0:
		return ""
	case isShown && d.IsJetPack():
		return fmt.Sprintf("driver %s (CUDA %s)", number.Value, d.CUDA)
	}
	return d.String()
}

// torch is PyTorch's version if it is a release, which an index has.
func (s Situation) torch() string {
	if !s.Facts.Torch.IsRelease() {
		return ""
	}
	return s.Facts.Torch.Release()
}
