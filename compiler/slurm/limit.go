package slurm

import (
	"strings"

	"archc/internal/files"
	"archc/internal/fix"
	"archc/internal/text"
)

// OutOfSteps returns an error once the job should start no more steps for a build.
func (a Allocation) OutOfSteps() error {
	if !files.Exists(a.note("out of steps")) {
		return nil
	}
	return fix.Advise("build in a new allocation; a larger build needs a higher MaxStepCount in slurm.conf").
		Errorf("job %s is at Slurm's limit on steps, so the rest compiles on this machine", text.Printable(a.Job))
}

// countStep learns from a step's id, or from srun's refusal of it, whether the job is out of steps.
func (a Allocation) countStep(t Terms, id, complaint string) {
	if t.wasLastStep(id, complaint) {
		writeNote(a.note("out of steps"), nil)
	}
}

// wasLastStep leaves a twentieth of the steps to whatever the job runs after the build, and allows for those under way.
func (t Terms) wasLastStep(id, complaint string) bool {
	started, isKnown := stepID(id)
	reserve := t.StepLimit/20 + int64(t.Capacity.CPUs)
	return isKnown && started+1 >= t.StepLimit-reserve || strings.Contains(complaint, "Step limit reached")
}
