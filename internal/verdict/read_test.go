package verdict

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"archc/archdb"
	"archc/internal/fatbin"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/policy"
	"archc/internal/record"
)

func targets(t *testing.T, names string) []archdb.Target {
	t.Helper()
	all, err := archdb.ParseTargets([]string{names}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func brief(f Finding) string { return strings.TrimSuffix(string(f.Verdict)+":"+string(f.Reason), ":") }

func TestVerdicts(t *testing.T) {
	const rebuild = "build it again for these targets: make"
	for name, c := range map[string]struct{ containers, target, want, fix string }{
		"its own SASS":              {"sm_75", "t4", "native", ""},
		"SASS of an older minor":    {"sm_80", "l4", "native", ""},
		"SASS of a newer minor":     {"sm_86 compute_86", "a100", "fail:no-image", rebuild},
		"SASS of another major":     {"sm_80", "h100", "fail:no-image", rebuild},
		"only PTX":                  {"sm_80 compute_80", "h100", "jit:ptx-only", rebuild},
		"one container of two":      {"sm_75 | sm_80", "t4", "partial:no-image", rebuild},
		"a link's stub is no code":  {"sm_52:empty | sm_80", "a100", "native", ""},
		"nor does it cover a GPU":   {"sm_52:empty | sm_80", "sm_52", "fail:no-image", rebuild},
		"an empty image hides PTX":  {"sm_75:empty compute_70", "t4", "fail:empty-image", rebuild},
		"special features":          {"sm_90a", "b200", "fail:specialised", "if that GPU never calls"},
		"a sure gap is named first": {"sm_90a | sm_80 | sm_75", "t4", "partial:no-image", rebuild},
		"a family":                  {"sm_100f", "sm_103", "native", ""},
		"a Jetson":                  {"sm_86", "sm_87", "fail:no-image", rebuild},
		"another CPU":               {"sm_87", "orin", "n/a:other-host", "build on or for aarch64"},
		"a GPU that nobody knows":   {"sm_80", "sm_81", "unknown:unsettled", rebuild},
		"a toolkit too old for it": {
			"sm_80 cuda=11.0", "h100", "fail:no-image", "build it again with CUDA 11.8 or newer, as h100 needs: make",
		},
		"a minor version's SASS": {"sm_75", "t4@535", "native", ""},
		"but not its PTX": {
			"compute_75", "t4@535", "fail:ptx-too-new",
			"update to driver 575 (CUDA 12.9) or newer; or give it SASS: make",
		},
		"an older major's driver": {
			"sm_75", "t4@470", "fail:driver-too-old",
			"update to driver 525 (CUDA 12.0) or newer; or build it with CUDA 10.0 to 11.8: make",
		},
		"no newer driver exists":      {"sm_37", "k80", "fail:driver-too-old", "build it with CUDA 9.0 to 11.8: make"},
		"zstd":                        {"sm_75:zstd", "t4@535", "fail:zstd", "update to driver 550"},
		"a driver older than the GPU": {"sm_90", "h100@470", "fail:driver-unsupported", "use driver 520"},
		"a damaged image":             {"sm_75:damaged", "t4", "unknown:unreadable", "download or build it again"},
		"device-linked":               {"sm_75 relocatable | sm_75 dlink", "t4", "native", ""},
		"lost in the device link": {
			"sm_80 relocatable | sm_75 relocatable | sm_75 dlink", "t4", "partial:lost-kernels", rebuild,
		},
		"not linked for this GPU": {"sm_75 sm_80 relocatable | sm_80 dlink", "t4", "jit:not-device-linked", rebuild},
		"each of two device links": {
			"sm_75 relocatable kernel=a | sm_80 dlink kernel=b | sm_75 dlink kernel=a", "t4", "partial:no-image",
			rebuild,
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := judged(synthetic(t, strings.Split(c.containers, "|")...), targets(t, c.target), Options{}).Findings[0]
			if f.Fix.Rebuilds { // as a caller that knows the build would complete it
				f.Fix.Command = fix.Run("make")
			}
			if brief(f) != c.want || !strings.HasPrefix(f.Fix.String(), c.fix) || f.Fix.IsZero() != (c.fix == "") {
				t.Errorf("got %s (%s), with the fix %q; want %s, with %q", brief(f), f.Message, f.Fix, c.want, c.fix)
			}
		})
	}
}

func TestAnObjectMayAwaitItsLink(t *testing.T) {
	object := synthetic(t, "lto_75 relocatable")
	object.Linked = false
	if f := judged(object, targets(t, "t4"), Options{}).Findings[0]; brief(f) != "unknown:lto" || !f.Planned {
		t.Errorf("got %+v", f)
	}
}

func TestOnlyAWholeFileIsHostOnly(t *testing.T) {
	stub := synthetic(t, "sm_52:empty")
	if r := judged(stub, targets(t, "t4"), Options{}); r.Findings != nil {
		t.Errorf("got %+v", r)
	}
	stub.Damage = errors.New("cut short")
	if r := judged(stub, targets(t, "t4"), Options{}); brief(r.Findings[0]) != "unknown:unreadable" {
		t.Errorf("got %+v", r)
	}
}

func TestKnownLibraries(t *testing.T) {
	for _, c := range []struct{ library, containers, target, want, fix string }{
		{"libcublas.so.12", "sm_75 | sm_90", "h100", "native", ""},
		{
			"libcublas.so.12", "sm_75 | sm_80 compute_80", "h100", "jit:ptx-only",
			"install a release of it that supports h100: one built with CUDA 11.8 or newer",
		},
		{"libcublas.so.12", "sm_80 | sm_90", "t4", "fail:no-image", "install a release of it that supports t4"},
		{
			"libcublas.so.10", "sm_70 sm_75 compute_70 | sm_75 | sm_50", "a100", "partial:no-image",
			"install a release of it that supports a100",
		},
		{"libcublas.so.10", "sm_70 sm_75 compute_70 | sm_50", "a100", "jit:ptx-only", "install a release of it"},
		{
			"libcusparse.so.12", "sm_80 cuda=11.6 | sm_80 | sm_80 cuda=11.6", "a100@470", "fail:driver-too-old",
			"update to driver 525",
		},
		{"libcusparse.so.12", "sm_80 cuda=11.6 | sm_90", "a100@470", "fail:driver-too-old", "update to driver 525"},
		{"libcusparse.so.11", "sm_80 cuda=11.6 | sm_90 cuda=11.8", "a100@470", "native", ""},
		{"libcublas.so.12", "sm_80 | sm_80:zstd", "a100@535", "partial:zstd", "update to driver 550"},
		{"libcufile.so", "compute_80", "h100", "exempt:as-shipped", ""},
		{"libtorch_cuda.so", "sm_75 | sm_75:empty sm_80 kernel=tinygemm_m16n8k16_x", "t4", "exempt:as-shipped", ""},
		{
			"libtorch_cuda.so", "sm_75 | sm_75:empty sm_80 kernel=softmax", "t4", "partial:empty-image",
			"install a release of it",
		},
	} {
		f := judged(synthetic(t, strings.Split(c.containers, "|")...), targets(t, c.target),
			Options{Library: archdb.FindLibrary(c.library)}).Findings[0]
		if brief(f) != c.want || !strings.HasPrefix(f.Fix.String(), c.fix) {
			t.Errorf("%+v: got %s, with the fix %q", c, brief(f), f.Fix)
		}
	}
}

func TestTheRecordTellsGapsApart(t *testing.T) {
	sm80, _ := archdb.ParseArch("80")
	hollow := []fatbin.Hollow{{Kernel: "k0", On: []archdb.Code{archdb.Capability(75).Plain().As(archdb.SASS)}}}
	for _, c := range []struct {
		container string
		entry     record.Entry
		want      string
		planned   bool
	}{
		{"sm_80", record.Entry{Rules: policy.Rules{{Min: sm80}}}, "exempt:rule", true},
		{"sm_80", record.Entry{}, "fail:no-image", false},
		{"sm_75", record.Entry{Hollow: hollow}, "partial:hollow", false},
		{"sm_75", record.Entry{Hollow: hollow, Rules: policy.Rules{{AllowHollow: true}}}, "exempt:rule", true},
		{"compute_70", record.Entry{JIT: []archdb.Capability{75}}, "jit:ptx-only", true},
		{"compute_70", record.Entry{}, "jit:ptx-only", false},
	} {
		c.entry.Source = "k.cu"
		lookup := func(fatbin.Hash) (record.Entry, bool) { return c.entry, true }
		f := judged(synthetic(t, c.container), targets(t, "t4"), Options{Record: lookup}).Findings[0]
		if brief(f) != c.want || f.Planned != c.planned || c.want != "native" && fmt.Sprint(f.Sources) != "[k.cu]" {
			t.Errorf("%+v: got %+v", c, f)
		}
	}
}

func TestHollowKernelsInWhatWasJustBuilt(t *testing.T) {
	sass75 := []archdb.Code{archdb.Capability(75).Plain().As(archdb.SASS)}
	lto80 := []archdb.Code{archdb.Capability(80).Plain().As(archdb.LTO)}
	gap := []fatbin.Hollow{{Kernel: "k0", On: sass75}}
	for name, c := range map[string]struct {
		container string
		entry     *record.Entry
		want      string
		warns     bool
	}{
		"nothing says who asked":      {"compute_75:hollow compute_80", nil, "partial:hollow", false},
		"empty on every architecture": {"compute_75:hollow compute_80:hollow", nil, "jit:ptx-only", true},
		"the build asked": {
			"sm_75 compute_75", &record.Entry{Asked: sass75, HollowAsAsked: gap}, "native", true,
		},
		"an older record names no gap": {
			"compute_75:hollow compute_80", &record.Entry{Source: "k.cu"}, "jit:ptx-only", true,
		},
		"missing, whoever asked": {
			"sm_75 compute_75", &record.Entry{Asked: sass75, Missing: gap}, "partial:missing-kernel", false,
		},
		"missing, and a rule accepts it": {
			"sm_75 compute_75", &record.Entry{
				Asked: lto80, Missing: gap, Rules: policy.Rules{{AllowHollow: true}},
			}, "exempt:rule", false,
		},
	} {
		lookup := func(fatbin.Hash) (record.Entry, bool) { return *cmp.Or(c.entry, &record.Entry{}), c.entry != nil }
		r := judged(synthetic(t, c.container), targets(t, "t4"), Options{Record: lookup, Built: true})
		if brief(r.Findings[0]) != c.want || (len(r.Warnings) > 0) != c.warns {
			t.Errorf("%s: got %s, %v", name, brief(r.Findings[0]), r.Warnings)
		}
	}
}

func TestPartialNamesOnlyTheKernelsThatFail(t *testing.T) {
	f := synthetic(t, "sm_75 kernel=_Z4goodPf", "sm_80 kernel=_Z3badPf")
	r := Read(f, targets(t, "t4"), Options{Expect: []string{"good(float", "absent"}})
	if got := fmt.Sprint(r.Result().Findings[0].Kernels, r.Found); got != "[bad(float*)] [{good(float t4}]" {
		t.Error(got)
	}
}

func TestWarnings(t *testing.T) {
	for _, c := range []struct {
		container string
		deep      bool
		want      string
	}{
		{"sm_75 compute_75", false, "[]"},
		{"sm_75 compute_90a", false, "[no-ptx]"},
		{"compute_75:hollow compute_80", false, "[]"},
		{"compute_75:hollow compute_80:hollow", true, "[hollow]"},
		{"compute_70 compute_80:hollow", true, "[]"}, // no target takes that image
		{"sm_75 sm_80:damaged compute_75", true, "[unreadable]"},
	} {
		warnings := judged(synthetic(t, c.container), targets(t, "t4"), Options{Deep: c.deep}).Warnings
		if got := fmt.Sprint(list.Map(warnings, func(w Warning) string { return string(w.Reason) })); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestAgainstTorch(t *testing.T) {
	for _, c := range []struct{ needs, torch, want string }{
		{"libc10.so", "12.6", "native"}, {"libc10.so", "13.0", "fail:toolkit-clash"}, {"libm.so.6", "13.0", "native"},
	} {
		f := synthetic(t, "sm_75")
		f.Needs = []string{c.needs}
		r := Read(f, targets(t, "t4"), Options{})
		torch, _ := archdb.ParseCUDA(c.torch)
		findings := r.Result().Findings
		if r.LinksTorch {
			findings = AgainstTorch(findings, r.Toolkits, torch)
		}
		if got := brief(findings[0]); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestTheLinkedRuntimeNeedsItsDriver(t *testing.T) {
	f := synthetic(t, "sm_75")
	f.Needs = []string{"libcudart.so.13"}
	if got := fmt.Sprint(list.Map(judged(f, targets(t, "t4@575,t4@580"), Options{}).Findings,
		brief)); got != "[fail:driver-too-old native]" {
		t.Error(got)
	}
}

// A file passes only if each of its containers would pass alone.
func TestNoContainerHidesBehindAnother(t *testing.T) {
	images := rapid.SliceOfNDistinct(rapid.SampledFrom(strings.Fields("sm_70 sm_75 sm_80 sm_86 sm_90a sm_100f "+
		"compute_75 compute_90")), 1, 4, rapid.ID)
	gpus := targets(t, "t4,a100@535,l4,h100,b200")
	rapid.Check(t, func(r *rapid.T) {
		containers := list.Map(rapid.SliceOfN(images, 1, 4).Draw(r, "containers"), func(names []string) string {
			return strings.Join(names, " ")
		})
		for i, whole := range judged(synthetic(t, containers...), gpus, Options{}).Findings {
			allNative := list.Every(containers, func(c string) bool {
				return judged(synthetic(t, c), gpus, Options{}).Findings[i].Verdict == Native
			})
			if (whole.Verdict == Native) != allNative {
				r.Fatalf("%s: %s", whole.Target, brief(whole))
			}
		}
	})
}
