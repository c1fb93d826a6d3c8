package report

import (
	"archc/archdb"
	"archc/cmd/archc/internal/survey"
	"archc/compiler/verify"
)

// Verdicts is the JSON of `archc verify`.
type Verdicts struct {
	Schema   int           `json:"schema"`
	OK       bool          `json:"ok"`
	Targets  []TargetNeed  `json:"targets"`
	Files    []FileVerdict `json:"files"`
	HostOnly int           `json:"host_only"`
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
	Path     string           `json:"path"`
	OK       bool             `json:"ok"`
	Package  string           `json:"package,omitempty"`
	Host     archdb.CPU       `json:"host,omitempty"`
	Toolkits []archdb.CUDA    `json:"toolkits,omitempty"`
	Targets  []TargetVerdict  `json:"targets"`
	Warnings []verify.Warning `json:"warnings,omitempty"`
}

// TargetVerdict is the verdict on one file for one target.
type TargetVerdict struct {
	TargetNeed
	Verdict verify.Verdict `json:"verdict"`
	Reason  verify.Reason  `json:"reason"`
	Message string         `json:"message"`
	Fix     string         `json:"fix"`
	Kernels []string       `json:"kernels,omitempty"`
	Sources []string       `json:"sources,omitempty"`
}

func targetNeed(t archdb.Target, need archdb.Need) TargetNeed {
	n := TargetNeed{Target: t.String(), Arch: t.Arch, OldestCUDA: need.CUDA}
	if need.CUDA != 0 {
		n.OldestDriver = need.Driver()
	}
	return n
}

// VerdictsOf converts a report.
func VerdictsOf(r *survey.Report) Verdicts {
	v := Verdicts{Schema: Schema, OK: r.OK, HostOnly: r.HostOnly, Files: []FileVerdict{}}
	for i, t := range r.Targets {
		v.Targets = append(v.Targets, targetNeed(t, oldest(r, i)))
	}
	for _, f := range r.Files {
		file := FileVerdict{Path: f.Location.String(), OK: f.OK, Host: f.Host, Toolkits: f.Toolkits, Warnings: f.Warnings}
		if f.Package != nil {
			file.Package = f.Package.Name
		}
		for _, x := range f.Findings {
			file.Targets = append(file.Targets, TargetVerdict{targetNeed(x.Target, x.Need), x.Verdict, x.Reason, x.Message, x.Fix, x.Kernels, x.Sources})
		}
		v.Files = append(v.Files, file)
	}
	return v
}
