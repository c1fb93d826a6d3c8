package verify

import (
	"debug/elf"
	"fmt"
	"strings"
	"testing"

	"archc/internal/policy"
	"archc/internal/ui"
	"archc/testdata/fixture"
)

// enter makes the current folder one with made-up libraries, wheels and an environment's site.
func enter(t *testing.T) {
	t.Helper()
	t.Chdir(t.TempDir())
	t.Setenv("PATH", "")
	t.Setenv("CUDA_HOME", "")
	const good = "sm_75 sm_80 sm_90 compute_90"
	wheel := func(name string, f fixture.Files) string { return f.AsDistribution(name).Zip() }
	fixture.Files{
		"good.so":     fixture.Shared(good),
		"ampere.so":   fixture.Shared("sm_80 kernel=scale"),
		"ptx.so":      fixture.Shared("sm_75 compute_75"),
		"mixed.so":    fixture.Shared(good, "sm_80 kernel=stale"),
		"mended.so":   fixture.Shared(good, good+" kernel=stale"),
		"host.so":     fixture.Shared(),
		"cut.so":      fixture.Shared(good)[:900],
		"arm.so":      fixture.Library{Containers: []string{"sm_87"}, Machine: elf.EM_AARCH64}.String(),
		"chooses.whl": wheel("chooses", fixture.Files{"chooses/_C.so": fixture.Shared(good, "sm_90a kernel=special")}),
		"siblings.whl": wheel("siblings", fixture.Files{
			"siblings/_75_C.so": fixture.Shared("sm_75"), "siblings/_80_C.so": fixture.Shared("sm_80"),
		}),
		"strangers.whl": wheel("strangers", fixture.Files{
			"strangers/adam.so": fixture.Shared("sm_75"), "strangers/lion.so": fixture.Shared("sm_80"),
		}),
		"site/torch/version.py": "__version__ = '2.10.0+cu130'\ncuda = '13.0'\n",
		"site/ops/_C.so":        fixture.Library{Containers: []string{good}, Needs: []string{"libc10.so"}}.String(),
		"rules.toml":            "[[rule]]\nkernels = ['stale']\n",
	}.Write(t, ".")
	fixture.Files{"torchvision/_C.so": fixture.Shared()}.AsDistribution("torchvision").Write(t, "site")
}

// request reads words such as "targets=t4 strict=true lib.so". The key "file" names a policy file.
func request(t *testing.T, words string) (Request, Standard) {
	t.Helper()
	sources := policy.Sources{File: policy.NoFile, Flags: policy.Layer{}}
	var paths []string
	for word := range strings.FieldsSeq(words) {
		switch key, value, isSetting := strings.Cut(word, "="); {
		case !isSetting:
			paths = append(paths, word)
		case key == "file":
			sources.File = value
		default:
			sources.Flags[policy.Key(key)] = policy.Value{Words: []string{value}}
		}
	}
	p, err := policy.Load(sources)
	if err != nil {
		t.Fatal(err)
	}
	req, err := NewRequest(p, paths, "")
	if err != nil {
		t.Fatal(err)
	}
	return req, StandardOf(p, true)
}

func printed(write func(ui.Printer)) string {
	var text strings.Builder
	write(ui.Printer{Out: &text})
	return text.String()
}

// summary is the JSON in brief: whether it is ok, and each row with its verdicts.
func summary(r Report) string {
	v := JSONOf(r)
	words := []string{fmt.Sprint(v.OK)}
	for _, f := range v.Files {
		words = append(words, f.Path)
		for _, x := range f.Targets {
			words = append(words, strings.TrimSuffix(fmt.Sprint(x.Verdict, ":", x.Reason), ":"))
		}
	}
	return strings.Join(words, " ")
}

func TestVerify(t *testing.T) {
	enter(t)
	for _, c := range []struct{ words, verdicts, says string }{
		{"targets=t4,a100 good.so good.so", "true good.so native native", "ok: 1 file with device code, for t4, a100"},
		{"targets=t4 ampere.so", "false ampere.so fail:no-image", "archc run --target t4,sm_80 -- <the command"},
		{"targets=h100 mixed.so", "false mixed.so partial:no-image", "1 of its 2 containers: no image runs on sm_90"},
		{"targets=h100 file=rules.toml mixed.so", "true mixed.so exempt:rule", "1 with exempt parts"},
		{"targets=a100 ptx.so", "false ptx.so jit:ptx-only", "archc repair --target a100 --in-place ptx.so"},
		{"targets=a100 allow_jit=true ptx.so", "true ptx.so jit:ptx-only", "575 (CUDA 12.9) for a100"},
		{"targets=a100 strict=true ampere.so", "false ampere.so native", "warning: no PTX fallback"},
		{"targets=t4 cut.so", "false cut.so unknown:unreadable", "not judged: 1 file that could not be read"},
		{"targets=t4 good.so host.so", "false good.so native host.so fail:no-device-code", "not ok: host.so"},
		{"targets=t4 ignore=host.so good.so host.so", "true good.so native", "not judged: 1 path ignored"},
		{"targets=t4 ignore=good.so good.so", "false good.so fail:no-device-code", "fix: ignore less"},
		{"targets=orin good.so", "false good.so n/a:other-host", "no file is for the CPU of jetson-agx-orin"},
		{"targets=orin arm.so good.so", "true arm.so native good.so n/a:other-host", "1 file for another CPU"},
		{"targets=a100 expect=scale ampere.so", "true ampere.so native", "ok: 1 file"},
		{"targets=t4 expect=nms good.so", "false good.so fail:missing-kernel", `no kernel has "nms" in its name`},
		{
			"targets=t4 expect=nms good.so ptx.so",
			"false good.so native good.so, ptx.so fail:missing-kernel ptx.so native", "not ok: good.so, ptx.so",
		},
		{"targets=t4 chooses.whl", "true chooses.whl!chooses/_C.so exempt:other-gpu", "kernels for other GPUs (t4)"},
		{
			"targets=t4 strict=true chooses.whl", "false chooses.whl!chooses/_C.so exempt:other-gpu",
			"chooses 1.0 (wheel)",
		},
		{
			"targets=t4 siblings.whl",
			"true siblings.whl!siblings/_75_C.so native siblings.whl!siblings/_80_C.so exempt:alternative",
			"other builds of kernels that run (t4)",
		},
		{
			"targets=a100,h100 strangers.whl",
			"false strangers.whl!strangers/adam.so fail:no-image fail:no-image " +
				"strangers.whl!strangers/lion.so native fail:no-image",
			"h100: 2 files, such as adam.so: no image runs on sm_90",
		},
		{
			"targets=t4 site", "false site/ops/_C.so fail:toolkit-clash site/torchvision fail:no-device-code",
			"torchvision 1.0 was built without CUDA, beside a PyTorch with CUDA 13.0",
		},
	} {
		req, standard := request(t, c.words)
		r := Remedy(Run(req, standard), req.Policy, true)
		if got := summary(r); got != c.verdicts {
			t.Errorf("%s:\n got %s\nwant %s", c.words, got, c.verdicts)
		}
		if text := printed(func(p ui.Printer) { Print(p, r, false) }); !strings.Contains(text, c.says) {
			t.Errorf("%s: want %q in\n%s", c.words, c.says, text)
		}
	}
}

func TestTheStagesChangeNothingThatTheyAreGiven(t *testing.T) {
	enter(t)
	req, standard := request(t, "targets=t4,h100 file=rules.toml .")
	inv := Scan(req)
	judged := Judge(inv)
	all := func(r Report) string { return printed(func(p ui.Printer) { Print(p, r, true) }) }
	before := all(judged)
	if after := all(Remedy(Pass(judged, standard), req.Policy, true)); after == before {
		t.Error("the later stages have added nothing")
	}
	if all(judged) != before || all(Judge(inv)) != before {
		t.Errorf("the report or the inventory has changed from\n%s", before)
	}
}

func TestAnInventoryCanBeJudgedInPart(t *testing.T) {
	enter(t)
	req, standard := request(t, "targets=t4 ignore=siblings.whl ampere.so good.so")
	inv := Scan(req)
	req, _ = request(t, "targets=t4 mended.so siblings.whl")
	part := inv.Without([]string{"ampere.so", "good.so"}).With(Scan(req).Binaries)
	r := Pass(Judge(part), standard)
	if got := summary(r); got != "false ampere.so fail:no-image mended.so native" ||
		r.Ignored != 1 {
		t.Errorf("got %s, and %d ignored", got, r.Ignored)
	}
}

func TestRulesThatDidNotHelp(t *testing.T) {
	enter(t)
	fixture.Files{"idle.toml": "[[rule]]\nkernels = ['typo']\n[[rule]]\nmatch = 'k.cu'\nmin = 'sm_80'\n"}.Write(t, ".")
	req, standard := request(t, "targets=t4 file=idle.toml ampere.so")
	r := Run(req, standard)
	if without, with := RuleWarnings(r, req.Policy.Rules, false),
		RuleWarnings(r, req.Policy.Rules, true); len(without) != 2 ||
		len(with) != 1 || !strings.HasPrefix(with[0].Text, "no rule with package or kernels") {
		t.Errorf("without a record %v, and with one %v", without, with)
	}
}

func TestBaseline(t *testing.T) {
	enter(t)
	for _, c := range []struct{ baseline, words, says string }{
		{"mixed.so", "targets=h100 mixed.so", "ok: no target fares worse"},
		{"mixed.so", "mended.so", "ok: no target fares worse"},
		{"mended.so", "targets=a100,h100 mixed.so", "worse on h100:\n  kernel stale\n"},
		{"good.so", "targets=t4 cut.so", "a new fault: unreadable"},
		{"good.so", "targets=a100 ptx.so", "native    jit  worse  a100"},
		{"good.so", "targets=a100 allow_jit=true ptx.so", "ok: no target fares worse"},
		{"host.so", "good.so", "the baseline host.so runs on no GPU"},
		{"cut.so", "targets=t4 good.so", "the baseline cut.so cannot be compared with"},
		{"good.so", "targets=orin good.so", "neither has a file for the CPU of jetson-agx-orin"},
	} {
		req, standard := request(t, c.words)
		r, changes, err := Against(c.baseline, req, standard)
		text := fmt.Sprint(err)
		if err == nil {
			text = printed(func(p ui.Printer) { PrintChanges(p, r, changes, false) })
		}
		if !strings.Contains(text, c.says) || r.OK != strings.HasPrefix(c.says, "ok") {
			t.Errorf("%+v: OK is %v, with\n%s", c, r.OK, text)
		}
	}
}

func TestInspect(t *testing.T) {
	enter(t)
	req, _ := request(t, "targets=t4 mixed.so host.so cut.so site/torchvision")
	listing := Inspect(req, false)
	text := printed(func(p ui.Printer) { PrintListing(p, listing, req.Policy.Targets, false) })
	for _, want := range []string{
		"cut.so\n  cannot be read whole: ", "host.so\n  no device code\n", "2 containers", "built with CUDA 12.9",
		"\n  compute_90 ", "`archc slim` would save ", "2 kernels\n    k0\n    stale\n",
	} {
		if !strings.Contains(text, want) {
			t.Errorf("want %q in\n%s", want, text)
		}
	}
	if listing.IsWhole() || listing.HostOnly != 1 {
		t.Errorf("got %+v", listing)
	}
}
