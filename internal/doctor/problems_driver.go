package doctor

import (
	"archc/archdb"
	"archc/internal/errlog"
	"archc/internal/fix"
	"archc/internal/list"
)

// DriverProblems has a problem for each target whose GPU does not work with its driver.
func DriverProblems(targets []archdb.Target) (problems []Problem) {
	for _, t := range targets {
		if mismatch, advice := t.Mismatch(); mismatch != "" {
			problems = append(problems,
				Problem{Kind: InDriver}.saying(DriverMismatch, fix.Fix{Advice: advice}, "%s", mismatch))
		}
	}
	return problems
}

// ownDriverProblems are about this machine's driver. They are only warnings where the targets are another machine's.
func (m *Machine) ownDriverProblems() (problems []Problem) {
	p := Problem{Kind: InDriver, IsWarning: m.isForOthers}
	if m.driverSaid != "" {
		reboot := fix.Advise("reboot; if it stays so, `dmesg` shows what the driver's module reports")
		broken := p.saying(BrokenDriver, reboot, "this machine's driver does not work (nvidia-smi: %s)", m.driverSaid)
		problems = append(problems, broken.explainedBy(m.driverSaid, ": "))
	}
	if m.areHidden && !m.isForOthers {
		unset := fix.Fix{
			Advice:  "unset it, or name a GPU that nvidia-smi lists",
			Command: fix.Run("unset", "CUDA_VISIBLE_DEVICES"),
		}
		hidden := p.saying(HiddenGPUs, unset, "CUDA_VISIBLE_DEVICES hides every GPU from programs")
		hidden.IsDoubtful = true // most users mean to hide them
		problems = append(problems, hidden)
	}
	if wrong := m.wrongLibcuda; wrong != nil {
		what := "the toolkit's stub and not the driver"
		if wrong.driver.Name != "" {
			what = "for " + wrong.driver.String() + ", and this machine has " + m.gpus[0].Driver.String()
		}
		problems = append(problems, p.saying(WrongLibcuda, m.offLibraryPath(wrong.path),
			"programs would load %s, which is %s", wrong.path, what))
	}
	return problems
}

// explainedBy looks for a known error in what a tool said. The error's cause then follows the problem's words, after a
// separator, and its fix becomes the problem's.
func (p Problem) explainedBy(said, separator string) Problem {
	hasFix := func(m errlog.Match) bool { return m.Fix != "" && !m.IsHarmless }
	if match, found := list.Find(errlog.Read([]byte(said)).Errors(), hasFix); found {
		known := match.Words(nil)
		p.Text += separator + known.Text
		p.Fix = known.Fix
		p.Signature = match.Name
	}
	return p
}
