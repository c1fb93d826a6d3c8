package doctor

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"archc/archdb"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/release"
	"archc/internal/text"
	"archc/internal/ui"
	"archc/internal/verdict"
	"archc/internal/verify"
)

// Diagnosis is the answer of `archc doctor`.
type Diagnosis struct {
	Schema     int              `json:"schema"`
	OK         bool             `json:"ok"`
	Version    string           `json:"archc"`
	Problems   []ProblemJSON    `json:"problems"`
	GPUs       []LocalGPU       `json:"gpus"`
	GPUsHidden bool             `json:"gpus_hidden,omitempty"`
	Targets    []string         `json:"targets"`
	Toolkits   []LocalToolkit   `json:"toolkits"`
	Python     *LocalPython     `json:"python,omitempty"`
	Packages   []PackageVerdict `json:"packages"`

	Programs  []string        `json:"programs,omitempty"`
	Compilers []LaterCompiler `json:"run_time_compilers,omitempty"`
	Loading   Loading         `json:"loading"`

	noGPU           string
	hasBrokenDriver bool
}

// LaterCompiler is one that a package runs while its program does.
type LaterCompiler struct {
	Tool    Tool        `json:"tool"`
	User    string      `json:"package,omitempty"`
	Path    string      `json:"path"`
	Version archdb.CUDA `json:"version,omitempty"`
}

// Loading counts the files whose loading was followed, and those for another system, whose loading could not be.
type Loading struct {
	Checked    int `json:"checked"`
	NotChecked int `json:"not_checked"`
}

// LocalGPU is one of this machine's.
type LocalGPU struct {
	Name       string      `json:"name"`
	Arch       archdb.Arch `json:"arch"`
	Driver     string      `json:"driver,omitempty"`
	DriverCUDA archdb.CUDA `json:"driver_cuda,omitempty"`
	Compat     bool        `json:"cuda_compat,omitempty"` // DriverCUDA is that of cuda-compat
}

// LocalToolkit is an installed toolkit.
type LocalToolkit struct {
	NVCC            string      `json:"nvcc"`
	Version         archdb.CUDA `json:"version"`
	Taken           bool        `json:"taken"` // by a build that names none
	Compiler        string      `json:"host_compiler,omitempty"`
	CompilerVersion string      `json:"host_compiler_version,omitempty"`
	CompilerOK      bool        `json:"host_compiler_ok"`
}

// LocalPython is an environment and its PyTorch.
type LocalPython struct {
	Interpreter string      `json:"interpreter"`
	Version     string      `json:"version"`
	Torch       string      `json:"torch,omitempty"`
	TorchCUDA   archdb.CUDA `json:"torch_cuda,omitempty"`
}

// PackageVerdict is the verdicts on an installed package, one for each target.
type PackageVerdict struct {
	Name     string            `json:"name"`
	Version  string            `json:"version,omitempty"`
	Verdicts []verdict.Verdict `json:"verdicts"`
	Images   []archdb.Code     `json:"images,omitempty"`
	Files    int               `json:"files"`
}

// DiagnosisOf converts a machine and its problems.
func DiagnosisOf(m *Machine, problems []Problem) Diagnosis {
	d := Diagnosis{Schema: ui.Schema, Programs: m.Programs, Loading: Loading{m.Loaded, m.Unloaded}, Version: release.Version, Problems: ProblemsOf(problems),
		GPUs: []LocalGPU{}, Targets: text.Strings(m.Targets), Toolkits: []LocalToolkit{}, Packages: []PackageVerdict{}}
	d.hasBrokenDriver = m.DriverSaid != "" || m.WrongCUDA != nil
	d.OK = Healthy(problems) && m.JudgedAny() && !d.hasBrokenDriver
	for _, c := range m.Compilers {
		d.Compilers = append(d.Compilers, LaterCompiler{c.Tool, c.User, c.Path, c.Version})
	}
	d.GPUsHidden = m.AreHidden
	if m.NoGPU != nil {
		d.noGPU = fix.Of(m.NoGPU).Text
	}
	for _, g := range m.GPUs {
		d.GPUs = append(d.GPUs, LocalGPU{g.Name, g.Arch, g.Driver.Version(), g.Driver.CUDA, g.Driver.Version() != g.Driver.Name})
	}
	for i, k := range m.Toolkits {
		d.Toolkits = append(d.Toolkits, LocalToolkit{k.NVCC, k.Version, i == 0 && m.NoNVCC == nil, k.Compiler.Program, k.Compiler.Version, k.CanCompile()})
	}
	if m.Python != nil {
		d.Python = &LocalPython{m.Python.Interpreter, m.Python.Version, m.Torch.Version, m.Torch.CUDA}
	}
	for _, p := range list.Filter(m.Packages, func(p *Package) bool { return p.Files != nil }) {
		v := PackageVerdict{Name: p.Name, Version: p.Version, Verdicts: []verdict.Verdict{}, Images: p.Holds, Files: len(p.Files)}
		for i := range m.Targets {
			v.Verdicts = append(v.Verdicts, p.Verdict(i))
		}
		d.Packages = append(d.Packages, v)
	}
	return d
}

// PrintDiagnosis writes the problems, and then the facts.
func PrintDiagnosis(p ui.Printer, d Diagnosis) {
	PrintProblems(p, d.Problems)
	p.Table("", d.facts())
	if len(d.Packages) > 0 {
		p.Line("")
		p.Table("", d.packageRows())
	}
	p.Line("")
	problems := len(list.Filter(d.Problems, func(p ProblemJSON) bool { return !p.Warning }))
	switch {
	case problems > 0:
		p.Cells(ui.Red.Cell("not ok"), ui.Cell{Text: ": " + text.Count(problems, "problem")})
	case len(d.Targets) == 0:
		p.Line("no problem found, but nothing was judged for a GPU; name one with --target t4")
	case d.hasBrokenDriver:
		p.Line("no problem found for " + strings.Join(d.Targets, ", ") + ", but this machine's own driver does not work")
	case !d.OK:
		p.Line("no problem found, but no device code was judged; name a program or library with `archc doctor PATH`, or an environment with --python")
	default:
		p.Cells(ui.Green.Cell("ok"), ui.Cell{Text: ": no problem found for " + strings.Join(d.Targets, ", ")})
	}
}

func (d Diagnosis) facts() (rows [][]ui.Cell) {
	add := func(label, fact string) { rows = append(rows, []ui.Cell{ui.Bold.Cell(label), {Text: fact}}) }
	for _, g := range d.GPUs {
		driver := "no driver known"
		if g.Driver != "" {
			driver = fmt.Sprintf("driver %s (CUDA %s)", g.Driver, g.DriverCUDA)
		}
		if g.Compat {
			driver += " through cuda-compat"
		}
		add("GPU", fmt.Sprintf("%s (%s), %s", g.Name, g.Arch, driver))
	}
	if len(d.GPUs) == 0 {
		add("GPU", d.noGPU)
	}
	if d.GPUsHidden {
		add("hidden", "CUDA_VISIBLE_DEVICES leaves programs no GPU; unset it to use one")
	}
	for _, k := range d.Toolkits {
		fact := fmt.Sprintf("CUDA %s at %s", k.Version, ui.ShortPath(k.NVCC))
		if k.Compiler != "" {
			fact += fmt.Sprintf(", with %s %s", k.Compiler, k.CompilerVersion)
		}
		if !k.CompilerOK {
			fact += " (it cannot compile with that)"
		}
		if k.Taken && len(d.Toolkits) > 1 {
			fact += "; a build takes this one"
		}
		add("toolkit", fact)
	}
	if len(d.Toolkits) == 0 {
		add("toolkit", "none")
	}
	return append(rows, d.softwareFacts()...)
}

func (d Diagnosis) softwareFacts() (rows [][]ui.Cell) {
	add := func(label, fact string) { rows = append(rows, []ui.Cell{ui.Bold.Cell(label), {Text: fact}}) }
	for _, program := range d.Programs {
		add("program", ui.ShortPath(program))
	}
	if d.Python != nil {
		add("Python", strings.TrimSpace(d.Python.Version+" at "+ui.ShortPath(d.Python.Interpreter)))
		torch := cmp.Or(d.Python.Torch, "none")
		if d.Python.TorchCUDA != 0 {
			torch += " for CUDA " + d.Python.TorchCUDA.String()
		}
		add("PyTorch", torch)
	} else if d.Programs == nil {
		add("Python", "none; --python names one")
	}
	for _, c := range d.Compilers {
		fact := c.Version.String() + " at " + ui.ShortPath(c.Path)
		if c.Version == 0 {
			fact = "at " + ui.ShortPath(c.Path) + ", of no version that archc can read, so not judged"
		}
		if c.User != "" {
			fact += ", for " + c.User
		}
		add(string(c.Tool), fact)
	}
	if d.Loading.NotChecked > 0 {
		add("loading", fmt.Sprintf("not checked for %s, made for another system", text.Count(d.Loading.NotChecked, "file")))
	}
	return rows
}

func (d Diagnosis) packageRows() [][]ui.Cell {
	const mostImages = 6
	rows := [][]ui.Cell{ui.Bold.Row(slices.Concat([]string{"PACKAGE"}, d.Targets, []string{"HOLDS"})...)}
	for _, p := range d.Packages {
		row := ui.Plain.Row(strings.TrimSpace(ui.ShortPath(p.Name) + " " + p.Version))
		for _, v := range p.Verdicts {
			row = append(row, verify.Cell(v))
		}
		rows = append(rows, append(row, ui.Cell{Text: text.Few(text.Strings(p.Images), mostImages)}))
	}
	return rows
}

// PrintMarkdown writes a diagnosis for a bug report. All of it is in one fence, longer than any in the text.
func PrintMarkdown(p ui.Printer, d Diagnosis) {
	var body strings.Builder
	PrintDiagnosis(ui.Printer{Out: &body}, d)
	fence := "```"
	for strings.Contains(body.String(), fence) {
		fence += "`"
	}
	_, _ = fmt.Fprintf(p.Out, "### `archc doctor` (archc %s)\n\n%stext\n%s%[2]s\n", d.Version, fence, body.String())
}
