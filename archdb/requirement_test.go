package archdb

import "testing"

func TestRequirements(t *testing.T) {
	const nvidias = "cuda>=12.4 brand=tesla,driver>=470,driver<471 brand=geforce,driver>=535,driver<536"
	for _, c := range []struct {
		target      string
		requirement Requirement
		want        Fit
	}{
		{"t4", nvidias, Yes},
		{"t4@550", nvidias, Yes},
		{"t4@470.256.02", nvidias, Yes},
		{"t4@cuda-11.4", nvidias, Yes},
		{"t4@535", nvidias, No},
		{"rtx-4090@535", nvidias, Yes},
		{"rtx-a6000@535", nvidias, No},
		{"sm_75@535", nvidias, Unsure},
		{"sm_75@525", nvidias, No},
		{"k80", "cuda>=12.0", No},
		{"t4", "arch>=8.0", No},
		{"t4", "weather=fine", Unsure},
		{"t4@470", "", Yes},
	} {
		targets, err := ParseTargets([]string{c.target}, nil)
		if err != nil || targets[0].Meets(c.requirement) != c.want {
			t.Errorf("%+v: got %v, %v", c, targets, err)
		}
	}
}

func TestTargetsWithCPUs(t *testing.T) {
	for written, want := range map[string]string{
		"T4/AMD64@535": "t4/x86_64@535", "gh200/arm64": "gh200", "8.0/aarch64 9.0": "sm_80/aarch64,sm_90",
		"t4,t4/x86_64": "t4,t4/x86_64", "gh200/x86_64": "", "t4/z80": "", "t4/": "",
	} {
		targets, err := ParseTargets([]string{written}, nil)
		if got := Names(targets); got != want || (err != nil) != (want == "") {
			t.Errorf("%s: got %s, %v", written, got, err)
		}
	}
}

func TestNeedOfFunction(t *testing.T) {
	for name, want := range map[string]string{
		"cuEventElapsedTime_v2": "570", "cuLaunchKernelEx_ptsz": "510", "cuTensorMapEncodeTiled": "525",
	} {
		if got := NeedOfFunction(name).Driver(); got != want {
			t.Errorf("%s needs driver %s, want %s", name, got, want)
		}
	}
	if need := NeedOfFunction("cuInit"); need.CUDA != 0 {
		t.Errorf("cuInit needs %v", need)
	}
}
