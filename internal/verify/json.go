package verify

import (
	"archc/archdb"
	"archc/internal/list"
	"archc/internal/text"
	"archc/internal/ui"
	"archc/internal/verdict"
)

// Verdicts is the JSON of `archc verify`.
type Verdicts struct {
	Schema    int           `json:"schema"`
	OK        bool          `json:"ok"`
	Targets   []TargetNeed  `json:"targets"`
	Files     []FileVerdict `json:"files"`
	Packages  []PackageRow  `json:"packages"`
	HostOnly  int           `json:"host_only"`
	NotJudged Unjudged      `json:"not_judged"`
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
}

func unjudgedOf(r *Report) Unjudged {
	count := func(reason verdict.Reason) int {
		return len(list.Filter(r.Files, func(f *File) bool {
			return list.Every(f.Findings, func(x verdict.Finding) bool { return x.Reason == reason })
		}))
	}
	return Unjudged{text.Strings(r.AtRunTime), count(verdict.Unreadable), count(verdict.OtherHost), r.Ignored, r.Unsaved}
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
	Path     string            `json:"path"`
	OK       bool              `json:"ok"`
	Package  string            `json:"package,omitempty"`
	Host     archdb.CPU        `json:"host,omitempty"`
	Toolkits []archdb.CUDA     `json:"toolkits,omitempty"`
	NVRTC    archdb.CUDA       `json:"nvrtc,omitempty"`
	Targets  []TargetVerdict   `json:"targets"`
	Warnings []verdict.Warning `json:"warnings,omitempty"`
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

func targetNeed(t archdb.Target, need archdb.Need) TargetNeed {
	n := TargetNeed{Target: t.String(), Arch: t.Arch, OldestCUDA: need.CUDA}
	if need.CUDA != 0 {
		n.OldestDriver = need.Driver()
	}
	return n
}

// VerdictsOf converts a report.
func VerdictsOf(r *Report) Verdicts {
	v := Verdicts{Schema: ui.Schema, OK: r.OK, HostOnly: r.HostOnly, Files: []FileVerdict{}, Packages: []PackageRow{}, NotJudged: unjudgedOf(r)}
	for i, t := range r.Targets {
		v.Targets = append(v.Targets, targetNeed(t, oldest(r, i)))
	}
	for _, f := range r.Files {
		file := FileVerdict{Path: f.Location.String(), OK: f.OK, Host: f.Host, Toolkits: f.Toolkits, NVRTC: f.NVRTC, Warnings: f.Warnings}
		if f.Package != nil {
			file.Package = f.Package.Name
		} else if f.Owner != nil {
			file.Package = f.Owner.Name
		}
		for _, x := range f.Findings {
			file.Targets = append(file.Targets, targetVerdict(x))
		}
		v.Files = append(v.Files, file)
	}
	for _, p := range r.Packages {
		row := PackageRow{p.Name, p.Version, p.Manager, p.IsPublished, nil, list.Map(p.Files, func(f *File) string { return f.Location.String() })}
		for i := range r.Targets {
			row.Verdicts = append(row.Verdicts, p.Verdict(i))
		}
		v.Packages = append(v.Packages, row)
	}
	return v
}

func targetVerdict(x verdict.Finding) TargetVerdict {
	v := TargetVerdict{targetNeed(x.Target, x.Need), x.Verdict, x.Reason, x.Message, x.Fix, x.Kernels, x.Sources, nil}
	for _, g := range x.Gaps {
		v.Gaps = append(v.Gaps, Gap{g.Verdict, g.Reason, g.Cause, g.Containers})
	}
	return v
}
