package slurm

import (
	"strings"

	"archc/internal/files"
	"archc/internal/fix"
	"archc/internal/text"
)

// outOfSteps names the note that tells a build's other shims of the limit.
const outOfSteps = "out of steps"

// OutOfSteps returns an error once the job should start no more steps for a build.
func (a Allocation) OutOfSteps() error {
	if !files.Exists(a.note(outOfSteps)) {
		return nil
	}
	return fix.Advise("build in a new allocation; a larger build needs a higher MaxStepCount in slurm.conf").
		Errorf("job %s is at Slurm's limit on steps, so the rest compiles on this machine", text.Printable(a.Job))
}

// wasLastStep tells from a step's id, or from srun's refusal of the step, whether the job is out of steps. It leaves a
// twentieth of them to whatever the job runs after the build, and allows for the steps under way.
func (t Terms) wasLastStep(id, complaint string) bool {
	started, isKnown := stepID(id)
	reserve := t.StepLimit/20 + int64(t.Capacity.CPUs)
	isNearLimit := isKnown && started+1 >= t.StepLimit-reserve
	return isNearLimit || strings.Contains(complaint, "Step limit reached")
}
