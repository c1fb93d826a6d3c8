package verdict

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"archc/archdb"
	"archc/internal/fatbin"
	"archc/internal/list"
	"archc/internal/policy"
)

// published judges files, each "name: container | container", as one package in which all are siblings or none.
func published(t *testing.T, target string, areSiblings bool, files ...string) []Result {
	t.Helper()
	var readings []Reading
	var members []Member
	for _, file := range files {
		name, containers, _ := strings.Cut(file, ": ")
		r := Read(synthetic(t, strings.Split(containers, "|")...), targets(t, target),
			Options{Prebuilt: true, NameAll: areSiblings})
		readings = append(readings, r)
		members = append(members, Member{Reading: r, Name: name})
	}
	for i := range members {
		if areSiblings {
			members[i].Siblings = slices.Delete(slices.Clone(readings), i, i+1)
		}
	}
	return list.Map(AsPublished(members), Reading.Result)
}

func TestGapsOfAPublishedPackage(t *testing.T) {
	const all = "sm_75 sm_80 sm_90 sm_100 sm_120"
	for name, c := range map[string]struct{ file, target, want string }{
		"for other GPUs":                  {"f: " + all + " | sm_90a sm_100f", "a100", "exempt:other-gpu"},
		"not with plain PTX beside it":    {"f: " + all + " | sm_90a compute_90", "a100", "partial:too-new"},
		"a near miss":                     {"f: " + all + " | sm_90a sm_100a", "b300", "partial:near-miss"},
		"even with a general alternative": {"f: " + all + " kernel=k | sm_100a kernel=k", "b300", "partial:near-miss"},
		"but not with one of its own":     {"f: sm_103a kernel=k | sm_100a kernel=k", "b300", "exempt:alternative"},
		"a near miss is named first":      {"f: " + all + " | sm_80 | sm_120a", "sm_121", "partial:near-miss"},
		"an alternative":                  {"f: sm_80 kernel=k | sm_90 kernel=k", "h100", "exempt:alternative"},
		"for PTX too":                     {"f: compute_80 kernel=k | sm_90 kernel=k", "h100", "exempt:alternative"},
		"which needs no driver then": {
			"f: compute_80 kernel=k | sm_90 kernel=k", "h100@535", "exempt:alternative",
		},
		"PTX is none for PTX": {"f: compute_80 kernel=k | compute_86 kernel=k", "h100", "jit:ptx-only"},
		"tuned for each GPU": {
			"f: sm_80 kernel=_Z1kILi80ELi4EEvv | sm_90 kernel=_Z1kILi90ELi8EEvv", "h100", "exempt:alternative",
		},
		"a size that looks like one": {
			"f: sm_80 kernel=_Z1kILi80EEvv | " + all + " kernel=_Z1kILi64EEvv", "h100", "partial:no-image",
		},
		"a stale object":                  {"f: " + all + " | sm_80", "h100", "partial:no-image"},
		"stale, and beside exempt code":   {"f: " + all + " | sm_100a | sm_80", "h100", "partial:no-image"},
		"too new":                         {"f: " + all + " | sm_80 compute_80", "t4", "partial:too-new"},
		"an empty image of newer kernels": {"f: " + all + " | sm_75:empty sm_80", "t4", "partial:too-new"},
		"nothing runs":                    {"f: sm_90a | sm_100a", "a100", "fail:specialised"},
		"nor does a marker count":         {"f: compute_50:marker | sm_90a", "a100", "partial:specialised"},
		"nor do variables":                {"f: compute_50:variable | sm_90a", "a100", "partial:specialised"},
		"a driver that is too old":        {"f: " + all + " | sm_90a", "a100@470", "fail:driver-too-old"},
		"a row": {
			"f: " + all + " | sm_80 kernel=_ZN8allspark1kEv", "h100", "exempt:as-shipped",
		},
		"is for the newer GPUs only":     {"f: " + all + " | sm_80 kernel=_ZN8allspark1kEv", "t4", "partial:too-new"},
		"a row for a file":               {"_vllm_fa3_C.abi3.so: " + all + " | sm_80", "b200", "exempt:as-shipped"},
		"leaves the GPUs that it is for": {"_vllm_fa3_C.abi3.so: " + all + " | sm_80", "h100", "partial:no-image"},
		"damage has no alternative": {
			"f: sm_75 kernel=k | sm_75:damaged sm_80 kernel=k", "t4", "unknown:unreadable",
		},
	} {
		if f := published(t, c.target, false, c.file)[0].Findings[0]; brief(f) != c.want {
			t.Errorf("%s: got %s (%s), want %s", name, brief(f), f.Message, c.want)
		}
	}
}

func TestFilesOfAPackage(t *testing.T) {
	for name, c := range map[string]struct {
		areSiblings bool
		other, want string
	}{
		"a sibling":               {true, "sm_75 kernel=_Z1kILi1EEvv", "exempt:alternative"},
		"with other kernels":      {true, "sm_75 kernel=other", "fail:no-image"},
		"no sibling":              {false, "sm_75 kernel=_Z1kILi2EEvv", "fail:no-image"},
		"a whole file for others": {false, "sm_90a", "exempt:other-gpu"},
		"or too new":              {false, "sm_90", "partial:too-new"},
	} {
		if f := published(t, "a100", c.areSiblings, "a: sm_80 kernel=_Z1kILi2EEvv", "b: "+
			c.other)[1].Findings[0]; brief(f) != c.want {
			t.Errorf("%s: got %s", name, brief(f))
		}
	}
}

// Whatever else a package holds, a kernel of its own that was built for an older GPU alone fails it.
func TestNothingExcusesAStaleObject(t *testing.T) {
	images := rapid.SliceOfNDistinct(rapid.SampledFrom(strings.Fields("sm_75 sm_80 sm_90 sm_90a sm_100a sm_100f "+
		"sm_120 compute_75 compute_90")), 1, 3, rapid.ID)
	rapid.Check(t, func(r *rapid.T) {
		containers := list.Map(rapid.SliceOfN(images, 0, 4).Draw(r, "containers"), func(names []string) string {
			return strings.Join(names, " ")
		})
		containers = slices.Insert(containers, rapid.IntRange(0, len(containers)).Draw(r, "at"), "sm_80 kernel=stale")
		for _, f := range published(t, "h100,b200,b300,rtx-5090", false, "f: "+
			strings.Join(containers, "|"))[0].Findings {
			if f.Verdict.Compare(Partial) < 0 {
				r.Fatalf("%s: %s", f.Target, brief(f))
			}
		}
	})
}

func TestRulesForPrebuiltCode(t *testing.T) {
	sm80, _ := archdb.ParseArch("80")
	for name, c := range map[string]struct {
		rule         policy.Rule
		target, want string
	}{
		"its kernel":       {policy.Rule{Kernels: []string{"late"}, Keep: true}, "t4", "exempt:rule"},
		"another":          {policy.Rule{Kernels: []string{"early"}, Keep: true}, "t4", "partial:no-image"},
		"below a floor":    {policy.Rule{Package: "p", Min: sm80}, "t4", "exempt:rule"},
		"and not above it": {policy.Rule{Package: "p", Min: sm80}, "h100", "partial:no-image"},
		"nor a driver":     {policy.Rule{Package: "p", Keep: true}, "t4@470", "fail:driver-too-old"},
	} {
		r := Read(synthetic(t, "sm_75 sm_90 kernel=early", "sm_80 kernel=late"), targets(t, c.target),
			Options{NameAll: true})
		if r := r.WithRules(policy.Rules{c.rule}).Result(); brief(r.Findings[0]) != c.want {
			t.Errorf("%s: got %s", name, brief(r.Findings[0]))
		}
	}
}

func TestHollowKernelsUnderADeepLook(t *testing.T) {
	reading := Read(synthetic(t, "compute_75:hollow compute_80"), targets(t, "t4,a100"), Options{Deep: true})
	r := reading.Result()
	if got := fmt.Sprint(list.Map(r.Findings, brief), r.Warnings); got != "[partial:hollow jit:ptx-only] []" {
		t.Error(got)
	}
	r = AsPublished([]Member{{Reading: reading}})[0].Result()
	if brief(reading.Result().Findings[0]) != "partial:hollow" {
		t.Error("the first reading has changed")
	}
	if brief(r.Findings[0]) != "jit:ptx-only" || len(r.Warnings) != 1 ||
		!strings.HasPrefix(r.Warnings[0].Message, "hollow on t4, which its own build chose") {
		t.Errorf("its makers asked for that architecture: %+v", r)
	}
}

func TestNVRTC(t *testing.T) {
	ptx, sass := fatbin.Compiler{PTX: true}, fatbin.Compiler{SASS: true}
	for _, c := range []struct {
		use                   fatbin.Compiler
		version, target, want string
	}{
		{ptx, "12.9", "a100@575", "jit"}, {ptx, "12.9", "a100@535", "fail"}, {ptx, "12.6", "a100@555", "jit"},
		{sass, "12.9", "a100@535", "native"}, {sass, "13.0", "a100@575", "fail"},
		{sass, "12.6", "rtx-5090", "fail"}, {ptx, "12.6", "rtx-5090", "unknown"}, {
			fatbin.Compiler{PTX: true, Adapts: true}, "12.6", "rtx-5090", "jit",
		},
		{ptx, "13.0", "v100", "fail"}, {sass, "12.9", "orin", "n/a"},
	} {
		f := synthetic(t, "sm_52:empty")
		f.Compiles = c.use
		r := Read(f, targets(t, c.target), Options{})
		if r.HasVerdicts || !r.CompilesAtRunTime() {
			t.Fatalf("judged without its NVRTC: %+v", r)
		}
		version, _ := archdb.ParseCUDA(c.version)
		if r := r.WithNVRTC(version).Result(); string(r.Findings[0].Verdict) != c.want {
			t.Errorf("%+v: got %+v", c, r.Findings[0])
		}
	}
}

func TestBrief(t *testing.T) {
	for kernel, want := range map[string]string{
		"plain": "plain", "void a::(anonymous namespace)::k<float, 4>(float*, int)": "a::k",
		"std::enable_if<((8)>(0)), void>::type a::k<8>(int)":                  "a::k",
		"void cutlass::device_kernel<flash::Forward<int, 4> >(flash::Params)": "cutlass::device_kernel<flash::Forward>",
		"void a::k<std::pair<int, std::vec":                                   "a::k",
	} {
		if got := Brief(kernel); got != want {
			t.Errorf("%s: got %s", kernel, got)
		}
	}
}

func TestNoNameIsTooOdd(t *testing.T) {
	pieces := rapid.SampledFrom([]string{
		"_Z", "N", "I", "E", "6Kernel", "3abc", "99", "0", "<", ">", "(", ")", " ", "::", "\xff",
	})
	rapid.Check(t, func(r *rapid.T) {
		name := strings.Join(rapid.SliceOfN(pieces, 1, 12).Draw(r, "pieces"), "")
		function(name)
		if Brief(name) == "" || len(oneOfEach([]string{name})) != 1 {
			r.Fatal("it is lost")
		}
	})
}
