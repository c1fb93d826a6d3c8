package doctor

import (
	"cmp"
	"fmt"
	"strings"

	"archc/archdb"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/text"
	"archc/internal/toolkits"
	"archc/internal/ui"
	"archc/internal/verdict"
)

// ProblemJSON is one of the doctor's, in words.
type ProblemJSON struct {
	Kind    Kind        `json:"kind"`
	Warning bool        `json:"warning,omitempty"`
	Package string      `json:"package,omitempty"`
	Message string      `json:"message"`
	Faults  []FaultJSON `json:"files,omitempty"`
	Remedy
}

// FaultJSON is what is wrong with one file.
type FaultJSON struct {
	Path    string         `json:"path"`
	Reason  verdict.Reason `json:"reason"`
	Message string         `json:"message"`
}

// Remedy is a fix as doctor and why show it, with its command apart.
type Remedy struct {
	Fix     string `json:"fix"`
	Command string `json:"command,omitempty"`
}

func RemedyOf(f fix.Fix) Remedy { return Remedy{f.Advice, f.Command.String()} }

func ProblemsOf(problems []Problem) []ProblemJSON {
	all := []ProblemJSON{}
	for _, p := range problems {
		worded := ProblemJSON{Kind: p.Kind, Warning: p.Warning, Package: p.Package, Message: wordProblem(p.Cause), Remedy: RemedyOf(p.Fix)}
		for _, f := range p.Faults {
			worded.Faults = append(worded.Faults, FaultJSON{f.File.Location.String(), f.Reason, f.Message})
		}
		if c, ok := p.Cause.(DoesNotLoad); ok {
			worded.Faults = loadFaults(c.Faults)
		}
		all = append(all, worded)
	}
	return all
}

var degrees = map[Degree]string{
	LacksSASS: "lacks some SASS of its own", LacksKernels: "may lack some features", FailsInPart: "has kernels that will not run",
	MayNotRun: "may not run", WillNotRun: "will not run",
}

func wordProblem(cause Cause) string {
	switch c := cause.(type) {
	case DriverMismatch:
		mismatch, _ := c.Target.Mismatch()
		return mismatch
	case BrokenDriver:
		return strings.TrimSuffix(fmt.Sprintf("this machine's driver does not work (nvidia-smi: %s): %s", c.Said, c.Why), ": ")
	case HiddenGPUs:
		return "CUDA_VISIBLE_DEVICES hides every GPU from programs"
	case EmptyHome:
		return fmt.Sprintf("PyTorch's builds look for nvcc in CUDA_HOME, and %s has none", c.Path)
	case WrongLibcuda:
		if c.Driver.Name == "" {
			return fmt.Sprintf("programs would load %s, which is the toolkit's stub and not the driver", c.Path)
		}
		return fmt.Sprintf("programs would load %s, which is for %s, and this machine has %s", c.Path, c.Driver, c.Kernel)
	case DoesNotLoad:
		return wordLoading(c)
	case CompilerFails:
		return wordCompiler(c)
	case TorchWithoutCUDA:
		return fmt.Sprintf("PyTorch %s was built without CUDA", c.Version)
	case PackageFails:
		if c.On == nil {
			return c.Package + " " + degrees[c.Degree]
		}
		return fmt.Sprintf("%s %s on %s", c.Package, degrees[c.Degree], text.List(c.On))
	case BadNVCC:
		return fix.Of(c.Err).Text
	case NoToolkit:
		return "no CUDA toolkit is installed"
	case NoFittingToolkit:
		return "no installed toolkit will do: " + wordToolkit(c.First, c.Flaw)
	case WrongDefault:
		return fmt.Sprintf("a build would take %s: %s", c.Taken.NVCC, wordToolkit(c.Taken, c.Flaw))
	case BadCompiler:
		return strings.TrimSuffix(wordToolkit(c.Toolkit, toolkits.Flaw{})+"; "+c.Why, "; ")
	}
	return fmt.Sprintf("%T", cause) // a test sees that each has its words
}

func wordCompiler(c CompilerFails) string {
	which := fmt.Sprintf("%s %s", c.Compiler.Tool, c.Compiler.Version)
	if c.Compiler.Path != "" {
		which += " (" + ui.ShortPath(c.Compiler.Path) + ")"
	}
	which = fmt.Sprintf("%s compiles kernels at run time with %s", cmp.Or(c.Compiler.User, "a package here"), which)
	t := list.FirstOr(c.On, archdb.Target{})
	if c.Need.CUDA == 0 {
		return fmt.Sprintf("%s, which cannot build for %s: %s takes %s", which, text.List(c.On), t.Arch.Plain(), cmp.Or(t.Arch.Plain().BuiltBy(), "a newer one"))
	}
	return fmt.Sprintf("%s, whose code needs %s, and %s has %s", which, t.Describe(c.Need), t.Name, t.Assumed())
}

// wordToolkit says the worst that there is to say of a toolkit.
func wordToolkit(k toolkits.Toolkit, flaw toolkits.Flaw) string {
	switch {
	case flaw.OtherTorch != 0:
		return fmt.Sprintf("%s does not go with a PyTorch for CUDA %s", k.Toolkit, flaw.OtherTorch)
	case flaw.Unreachable != nil:
		return fix.Of(flaw.Unreachable).Text
	case k.CompilerErr != nil:
		return fmt.Sprintf("%s has no host compiler that works: %v", k.Toolkit, k.CompilerErr)
	case k.Refuses(k.Compiler):
		return fmt.Sprintf("%s takes GCC up to %d, and %s is %s", k.Toolkit, k.Version.Info().GCC, k.Compiler.Program, k.Compiler.Version)
	case k.Clash != "":
		first, _, _ := strings.Cut(k.Clash, "\n")
		return fmt.Sprintf("%s cannot compile a few plain lines with %s %s (%s)", k.Toolkit, k.Compiler.Program, k.Compiler.Version, ui.Clip(first, false))
	}
	return k.String() + " is too old for a target's own SASS"
}

// PrintProblems writes each problem, its files and its fix.
func PrintProblems(p ui.Printer, Problems []ProblemJSON) {
	const mostFiles = 3
	for _, problem := range Problems {
		label := ui.Red.Cell("problem: ")
		if problem.Warning {
			label = ui.Yellow.Cell("warning: ")
		}
		p.Cells(label, ui.Cell{Text: problem.Message})
		for _, f := range problem.Faults[:min(len(problem.Faults), mostFiles)] {
			if f.Path != "" {
				p.Line("  " + ui.ShortPath(f.Path))
			}
			p.Line("    " + f.Message)
		}
		if more := len(problem.Faults) - mostFiles; more > 0 {
			p.Line(fmt.Sprintf("  and %d more; --json lists them", more))
		}
		PrintRemedy(p, problem.Remedy)
		p.Line("")
	}
}

// PrintRemedy writes a fix, with its command on a line of its own.
func PrintRemedy(p ui.Printer, r Remedy) {
	if r.Command == "" {
		p.Labelled(ui.Bold, "fix", r.Fix)
		return
	}
	p.Labelled(ui.Bold, "fix", r.Fix+":")
	p.Line("  " + r.Command)
}
