package doctor

import (
	"strings"
	"testing"

	"archc/internal/list"
	"archc/internal/verdict"
)

func torchRelease(version string) change { return func(m *Machine) { m.Torch.Version = version } }

// gcc gives the first toolkit a host compiler, and others on PATH.
func gcc(major, older, newer int) change {
	return func(m *Machine) {
		k := &m.Toolkits[0]
		k.Compiler.GCC, k.OlderGCC, k.NewerGCC = major, older, newer
	}
}

func TestPyTorchAsksForANewEnoughGCC(t *testing.T) {
	brokenOps := has("ops", Extension, verdict.Fail, verdict.NoImage)
	for _, c := range []struct {
		version string
		changes []change
		want    string
	}{
		{"2.10.0", []change{gcc(9, 0, 0)}, ""},
		{"2.13.0", []change{gcc(10, 0, 0)}, ""},
		{"2.14.1", []change{gcc(11, 0, 0)}, ""},
		{"2.14.1", []change{gcc(0, 0, 0)}, ""}, // clang
		{"2.13.0", []change{gcc(9, 0, 0)}, "compiler: BadCompiler (warning): export CC=gcc-10 "},
		{"2.14.1", []change{gcc(9, 0, 10)}, "compiler: BadCompiler (warning): export CC=gcc-11 "},
		{"2.15.0", []change{gcc(10, 0, 12), brokenOps}, "compiler: BadCompiler: export CC=gcc-12 "},
		{"2.14.1", []change{gcc(15, 10, 0)}, "compiler: BadCompiler: export CC=gcc-13 "},
		{"2.13.0", []change{gcc(15, 10, 0)}, "compiler: BadCompiler: export CC=gcc-10 "},
	} {
		m := machine(t, "t4", append([]change{toolkit(12, 6), torchFor(12, 6), torchRelease(c.version)}, c.changes...)...)
		got := strings.Join(list.Map(m.Problems(false, false), summary), "; ")
		if !strings.HasPrefix(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%s with %+v:\n got %q\nwant %q", c.version, m.Toolkits[0].Compiler, got, c.want)
		}
	}
}

func TestAPyTorchFixNamesOnlyWhatTheIndexHas(t *testing.T) {
	for _, c := range []struct{ target, version, companions, packages, index string }{
		{"sm_107@615", "2.15.0+cpu", "torchvision", "torch==2.15.0 torchvision", "cu134"},
		{"sm_107@615", "2.14.1+cpu", "torchvision", "torch==2.14.1 torchvision", "cu132"},
		{"rtx-5090@595", "2.14.1+cpu", "torchvision torchaudio", "torch==2.14.1 torchvision torchaudio", "cu130"},
	} {
		m := machine(t, c.target, torchRelease(c.version), func(m *Machine) { m.Companions = strings.Fields(c.companions) })
		want := "--force-reinstall " + c.packages + " --index-url https://download.pytorch.org/whl/" + c.index
		if got := m.Problems(false, false)[0].Fix.Command.String(); !strings.HasSuffix(got, want) {
			t.Errorf("%s on %s: %s", c.version, c.target, got)
		}
	}
	for version, want := range map[string]string{
		"2.15.0+cu134": "torch==2.15.0 --index-url https://download.pytorch.org/whl/cu134",
		"2.14.0+cu134": "from where it came",
	} {
		m := machine(t, "t4", torchFor(13, 4), torchRelease(version))
		m.Companions = []string{"torchaudio"}
		if got := m.reinstallTorch().String(); !strings.HasSuffix(got, want) {
			t.Errorf("%s: %s", version, got)
		}
	}
}
