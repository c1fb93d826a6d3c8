package doctor

import (
	"archc/internal/errlog"
	"archc/internal/fix"
	"archc/internal/list"
)

// driverProblems takes this machine's own for warnings where another's GPUs were named.
func (m *Machine) driverProblems() []Problem {
	var problems []Problem
	if m.DriverSaid != "" {
		why, remedy := known(m.DriverSaid, fix.Advise("reboot; if it stays so, `dmesg` shows what the driver's module reports"))
		problems = append(problems, Problem{Kind: InDriver, Warning: m.IsNamed, Cause: BrokenDriver{m.DriverSaid, why}, Fix: remedy})
	}
	if m.AreHidden && !m.IsNamed { // that is most often meant
		show := fix.Fix{Advice: "unset it, or name a GPU that nvidia-smi lists", Command: fix.Run("unset", "CUDA_VISIBLE_DEVICES")}
		problems = append(problems, Problem{Kind: InDriver, IsDoubtful: true, Cause: HiddenGPUs{}, Fix: show})
	}
	if m.WrongCUDA != nil {
		cause := WrongLibcuda{*m.WrongCUDA, m.GPUs[0].Driver}
		problems = append(problems, Problem{Kind: InDriver, Warning: m.IsNamed, Cause: cause, Fix: m.offLibraryPath(m.WrongCUDA.Path)})
	}
	for _, t := range m.Targets {
		if mismatch, advice := t.Mismatch(); mismatch != "" {
			problems = append(problems, Problem{Kind: InDriver, Cause: DriverMismatch{t}, Fix: fix.Fix{Advice: advice}})
		}
	}
	return problems
}

// known returns the cause and the fix of what a tool said, if that has a signature.
func known(said string, otherwise fix.Fix) (cause string, remedy fix.Fix) {
	match, ok := list.Find(errlog.In(errlog.Read([]byte(said))), func(m errlog.Match) bool { return m.Fix != "" && !m.IsHarmless })
	if !ok {
		return "", otherwise
	}
	return match.Words(nil)
}
