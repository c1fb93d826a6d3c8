package verify

import (
	"strings"

	"archc/archdb"
	"archc/internal/list"
	"archc/internal/text"
	"archc/internal/ui"
	"archc/internal/verdict"
)

// JSON is the JSON of `archc verify`.
type JSON struct {
	Schema    int           `json:"schema"`
	OK        bool          `json:"ok"`
	Targets   []TargetNeed  `json:"targets"`
	Files     []FileVerdict `json:"files"`
	Packages  []PackageRow  `json:"packages"`
	HostOnly  int           `json:"host_only"`
	NotJudged Unjudged      `json:"not_judged"`
	Compats   []Compat      `json:"cuda_compat,omitempty"`
}

// PackageRow is the verdicts on one package.
type PackageRow struct {
	Name      string            `json:"name"`
	Version   string            `json:"version"`
	Owner     string            `json:"owner"`
	Published bool              `json:"published"`
	Verdicts  []verdict.Verdict `json:"verdicts"` // one for each target
	Files     []string          `json:"files"`
}

// Unjudged counts what no verdict covers.
type Unjudged struct {
	AtRunTime  []string `json:"run_time"`
	Unreadable int      `json:"unreadable"`
	OtherHost  int      `json:"other_host"`
	Ignored    int      `json:"ignored"`
	Unsaved    int      `json:"images_without_layers"`
	ForAMD     int      `json:"amd,omitempty"`
}

// TargetNeed is a target, with the oldest driver that would do.
type TargetNeed struct {
	Target       string      `json:"target"`
	Arch         archdb.Arch `json:"arch"`
	OldestDriver string      `json:"oldest_driver,omitempty"`
	OldestCUDA   archdb.CUDA `json:"oldest_cuda,omitempty"`
}

// FileVerdict is the verdicts on one file.
type FileVerdict struct {
	Path     string          `json:"path"`
	OK       bool            `json:"ok"`
	Package  string          `json:"package,omitempty"`
	Host     archdb.CPU      `json:"host,omitempty"`
	Toolkits []archdb.CUDA   `json:"toolkits,omitempty"`
	NVRTC    archdb.CUDA     `json:"nvrtc,omitempty"`
	Targets  []TargetVerdict `json:"targets"`
	Warnings []Warning       `json:"warnings,omitempty"`
}

// TargetVerdict is the verdict on one file for one target.
type TargetVerdict struct {
	TargetNeed
	Verdict verdict.Verdict `json:"verdict"`
	Reason  verdict.Reason  `json:"reason"`
	Message string          `json:"message"`
	Fix     string          `json:"fix"`
	Kernels []string        `json:"kernels,omitempty"`
	Sources []string        `json:"sources,omitempty"`
	Gaps    []Gap           `json:"gaps,omitempty"`
}

// Gap is the containers of a file that fall short for one reason.
type Gap struct {
	Verdict    verdict.Verdict `json:"verdict"`
	Reason     verdict.Reason  `json:"reason"`
	Message    string          `json:"message"`
	Containers int             `json:"containers"`
}

// Warning is a fault that stops nothing from loading.
type Warning struct {
	Reason  verdict.Reason `json:"reason"`
	Message string         `json:"message"`
	Fix     string         `json:"fix"`
}

// JSONOf converts a report.
func JSONOf(r Report) JSON {
	v := JSON{
		Schema: ui.Schema, OK: r.OK, HostOnly: r.HostOnly, NotJudged: unjudgedOf(r), Compats: r.Compats,
		Files: list.Map(r.Rows(), fileVerdict), Packages: list.Map(r.Packages(), packageRow),
	}
	for i, t := range r.Targets {
		v.Targets = append(v.Targets, targetNeed(t, r.need(i)))
	}
	return v
}

func unjudgedOf(r Report) Unjudged {
	count := func(reason verdict.Reason) int {
		return list.Count(r.Files, func(f *File) bool {
			return list.Every(f.Findings, func(x verdict.Finding) bool { return x.Reason == reason })
		})
	}
	return Unjudged{
		AtRunTime: text.Strings(r.AtRunTime), Unreadable: count(verdict.Unreadable),
		OtherHost: count(verdict.OtherHost),
		Ignored:   r.Ignored, Unsaved: r.Unsaved, ForAMD: r.ForAMD,
	}
}

func packageRow(owned []*File) PackageRow {
	p := owned[0].Owner
	return PackageRow{
		Name: p.Name, Version: p.Version, Owner: p.Manager, Published: p.IsPublished,
		Verdicts: verdictsOf(owned), Files: list.Map(owned, func(f *File) string { return f.Location.String() }),
	}
}

func fileVerdict(f *File) FileVerdict {
	v := FileVerdict{
		Path: f.Location.String(), OK: f.OK, Host: f.Host, Toolkits: f.Toolkits, NVRTC: f.NVRTC,
		Targets: list.Map(f.Findings, targetVerdict),
	}
	for _, name := range f.packageNames() { // Python's is the last
		v.Package = name
	}
	for _, w := range f.Warnings {
		v.Warnings = append(v.Warnings, Warning{w.Reason, w.Message, w.Fix.String()})
	}
	return v
}

func targetVerdict(x verdict.Finding) TargetVerdict {
	v := TargetVerdict{
		TargetNeed: targetNeed(x.Target, x.Need), Verdict: x.Verdict, Reason: x.Reason, Message: x.Message,
		Fix: x.Fix.String(), Kernels: x.Kernels, Sources: x.Sources,
	}
	if x.Cause != "" {
		v.Message += ". " + strings.ToUpper(x.Cause[:1]) + x.Cause[1:]
	}
	for _, g := range x.Gaps {
		v.Gaps = append(v.Gaps, Gap{g.Verdict, g.Reason, g.Wording.One, g.Containers})
	}
	return v
}

func targetNeed(t archdb.Target, need archdb.Need) TargetNeed {
	n := TargetNeed{Target: t.String(), Arch: t.Arch, OldestCUDA: need.CUDA}
	if need.CUDA != 0 {
		n.OldestDriver = need.Driver()
	}
	return n
}
