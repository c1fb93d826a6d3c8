package why

import (
	"slices"
	"testing"

	"archc/archdb"
	"archc/compiler/nvcc"
	"archc/internal/doctor"
	"archc/internal/errlog"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/remedy"
	"archc/internal/toolkits"
	"archc/internal/verdict"
	"archc/internal/verify"
)

// machineWith has a T4, a toolkit, and a package of each name with the reason why it fails, if any.
func machineWith(names []string, reasons ...verdict.Reason) *doctor.Machine {
	m := &doctor.Machine{
		Targets:  []archdb.Target{archdb.Capability(75).Plain().Target()},
		Toolkits: []toolkits.Toolkit{{Toolkit: nvcc.Assumed(archdb.NewCUDA(12, 9))}},
	}
	for i, name := range names {
		finding := verdict.Finding{Verdict: verdict.Fail, Reason: reasons[i], Fix: fix.Rebuild("")}
		if reasons[i] == "" {
			finding = verdict.Finding{Verdict: verdict.Native}
		}
		file := &verify.File{Result: verdict.Result{Findings: finding.ForEach(m.Targets)}}
		way := remedy.Build{Command: []string{"pip", "install", name}}
		m.Packages = append(m.Packages, &doctor.Package{Name: name, Kind: doctor.Extension, Files: []*verify.File{file}, Way: way})
	}
	return m
}

func TestExplain(t *testing.T) {
	const noImage, noCUDA = "no kernel image is available for execution on the device", "nms is not compiled with GPU support"
	const rebuild = "archc run --target sm_75 -- pip install "
	machine := machineWith([]string{"a", "b", "cpu", "fine"}, verdict.NoImage, verdict.NoImage, verdict.NoDeviceCode, "")
	healthy, noToolkit, noGPU := machineWith([]string{"fine"}, ""), machineWith([]string{"a"}, verdict.NoImage), machineWith(nil)
	noToolkit.Toolkits = nil
	noGPU.Targets, noGPU.Packages = nil, []*doctor.Package{{Name: "a", Kind: doctor.Extension}}
	for name, c := range map[string]struct {
		log      string
		evidence Evidence
		blamed   []string // a toolkit's problem has no package
		command  string
		cleared  []string
	}{
		"the package in the trace":      {noImage, Evidence{machine: machine, inTrace: []string{"b"}}, []string{"b"}, rebuild + "b", nil},
		"every suspect, if it is sound": {noImage, Evidence{machine: machine, inTrace: []string{"fine"}}, []string{"a", "b"}, rebuild + "a", nil},
		"only one built without CUDA":   {noCUDA, Evidence{machine: machine}, []string{"cpu"}, rebuild + "cpu", nil},
		"a log from another machine":    {noImage, Evidence{machine: machine, elsewhere: true}, nil, "archc doctor", nil},
		"nothing is wrong here":         {noImage, Evidence{machine: healthy, inTrace: []string{"fine"}}, nil, "archc doctor", []string{"fine"}},
		"no GPU to judge for":           {noImage, Evidence{machine: noGPU, inTrace: []string{"a"}}, nil, "archc doctor --target GPU", nil},
		"the toolkit comes before the build": {
			noImage, Evidence{machine: noToolkit}, []string{"", "a"}, toolkits.InstallCommand(archdb.ToolkitFor(noToolkit.Targets)).String(), nil,
		},
	} {
		c.evidence.matches = errlog.In(errlog.Read([]byte(c.log)))
		found := Explain(c.evidence).Errors
		if len(found) != 1 {
			t.Fatalf("%s: %+v", name, found)
		}
		blamed := list.Map(found[0].Problems, func(p doctor.Problem) string { return p.Package })
		if !slices.Equal(blamed, c.blamed) || found[0].Fix.Command.String() != c.command || !slices.Equal(found[0].Cleared, c.cleared) {
			t.Errorf("%s: blames %q, clears %q, and advises %s", name, blamed, found[0].Cleared, found[0].Fix.Command)
		}
	}
}
