package patch

import (
	"debug/elf"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"archc/archdb"
	"archc/internal/fatbin"
	"archc/internal/list"
	"archc/internal/policy"
	"archc/internal/text"
)

func TestNeeded(t *testing.T) {
	none, highest := policy.Fallback{Mode: policy.None}, policy.Fallback{Mode: policy.Highest}
	lowest, volta := policy.Fallback{Mode: policy.Lowest}, policy.Fallback{List: []archdb.Arch{{Capability: 70}}}
	for _, c := range []struct {
		holds, target string
		fallback      policy.Fallback
		want          string
	}{
		{"sm_75 sm_80 sm_86 sm_89 compute_80 compute_90", "a10", none, "sm_80 sm_86"},
		{"sm_90 sm_90a sm_100a compute_90 compute_100a", "h100", highest, "sm_90 sm_90a compute_90"},
		{"sm_100f sm_100a sm_120f", "b300", highest, "sm_100f"},
		{"compute_70 compute_90 compute_90a compute_120", "h100", none, "compute_90 compute_90a"},
		{"sm_80 compute_70 compute_80 compute_90", "a100", lowest, "sm_80 compute_80 compute_90"},
		{"sm_80 compute_70 compute_80 compute_90", "a100", volta, "sm_80 compute_70 compute_90"},
		{"sm_80 lto_80 lto_90", "a100", none, "sm_80 lto_80"},
	} {
		var images []*fatbin.Image
		for _, code := range codes(c.holds) {
			images = append(images, &fatbin.Image{Code: code})
		}
		kept := needed(images, targets(c.target), fallbackGPUs(c.fallback, targets(c.target)))
		if got := strings.Join(text.Strings(kept), " "); got != c.want {
			t.Errorf("%s keeps %s of %s", c.target, got, c.holds)
		}
	}
	old := &fatbin.Image{Code: codes("compute_70")[0], ISA: 700}
	recent := &fatbin.Image{Code: codes("compute_80")[0], ISA: 808}
	if got := needed([]*fatbin.Image{old, recent, {}}, targets("h100"), nil); len(got) != 3 {
		t.Errorf("PTX that an older driver reads, or an image of an unknown kind, is gone: %v", got)
	}
}

func TestPackingFor(t *testing.T) {
	for _, c := range []struct {
		targets string
		toolkit archdb.CUDA
		want    fatbin.Compression
	}{
		{"h100", 1209, fatbin.LZ4}, {"h100", 1300, fatbin.Zstd}, {"b200", 1209, fatbin.Zstd},
		{"h100@550", 1100, fatbin.Zstd}, {"b200,h100@535", 1209, fatbin.LZ4}, {"k80", 1100, fatbin.LZ4},
	} {
		if got := packingFor(targets(c.targets), c.toolkit); got != c.want {
			t.Errorf("%s with CUDA %s gets %s", c.targets, c.toolkit, got)
		}
	}
}

func TestChooseAssembler(t *testing.T) {
	var installed []Assembler
	for _, v := range []archdb.CUDA{1002, 1108, 1200, 1206, 1208, 1302} {
		installed = append(installed, Assembler{PTXAS: "ptxas", Version: v})
	}
	for _, c := range []struct {
		target  string
		toolkit archdb.CUDA
		isa     archdb.ISA
		links   bool
		want    string
	}{
		{"a100@535", 1204, 804, false, "12.6"},
		{"b200", 1200, 800, false, "12.8"},
		{"h100", 1101, 701, false, "11.8"},
		{"a100@535", 1209, 808, false,
			"takes the ptxas of CUDA 12.9, and archc found only that of CUDA 10.2, 11.8, 12.0, 12.6 and 2 more"},
		{"a100", 1206, 805, true, "takes the ptxas and nvlink of CUDA 12.6"},
		{"a10", 1002, 605, false, "no ptxas of CUDA 10 builds sm_86"},
		{"t4@410", 1000, 604, false, "no ptxas of CUDA 10 reads its PTX 6.4 and makes sm_75 that t4@410 loads"},
		{"a100", 0, 0, false, "do not say which CUDA"},
	} {
		target := targets(c.target)[0]
		n := need{target: target, arch: target.Arch, isa: c.isa, toolkit: c.toolkit, links: c.links}
		a, found := n.choose(installed)
		got := a.Version.String()
		if !found {
			got = n.refusal(installed).Text
		}
		if !strings.Contains(got, c.want) || found != (len(c.want) == 4) {
			t.Errorf("%+v: %s", c, got)
		}
	}
}

func TestRepairPlans(t *testing.T) {
	for _, c := range []struct{ holds, targets, want string }{
		{"sm_75 compute_75", "t4,a100,a10", "[sm_80 sm_86] []"},
		{"compute_70 compute_86 compute_90", "a100", "[sm_80 sm_86] []"},
		{"sm_86 compute_80 compute_89", "a100", "[sm_80] []"},
		{"compute_90 compute_90a", "h100", "[sm_90a] []"},
		{"compute_90", "a100", "[] []"},
		{"compute_75", "a100@470", "[] []"},
		{"compute_75", "a100,sm_110", "[sm_80] [no-ptxas]"},
	} {
		s := sample(twice, elf.EM_X86_64)
		s.containers = [][]byte{fatbinOf(c.holds, nil)}
		p := must(Repair(Input{Name: "ops.so", File: must(read(s.link()))}, targets(c.targets), everyReleased))
		reasons := list.Map(p.Refusals, func(r Refusal) Reason { return r.Reason })
		if got := fmt.Sprint(p.Summary().Added, reasons); got != c.want {
			t.Errorf("%s for %s: %s", c.holds, c.targets, got)
		}
	}
}

func TestParseOptions(t *testing.T) {
	for stored, want := range map[string]string{
		"-O2 -v -dlcm=cg":                         "--opt-level=2 --verbose --def-load-cache=cg",
		"-v  --fmad false -maxrregcount=32 ":      "--verbose --fmad=false --maxrregcount=32",
		" -g --dont-merge-basicblocks -Werror":    "--device-debug --dont-merge-basicblocks",
		"-sanitize memcheck -g-tmem-access-check": "--sanitize=memcheck --g-tensor-memory-access-check",
		"-m64 -arch=sm_80 -v2 -jobserver":         "",
		"--opt-level 1 --split-compile=0":         "--opt-level=1",
	} {
		if got, err := parseOptions(stored, false); err != nil || strings.Join(got, " ") != want {
			t.Errorf("%q gives %q, %v", stored, got, err)
		}
	}
	for _, stored := range []string{
		"-o x", "--options-file=x", "--fmad -o", "--fmad", "-v=1", "x.ptx", "--compile-only", "-e k",
		"-maxrregcount=../x", "-",
	} {
		if got, err := parseOptions(stored, false); err == nil {
			t.Errorf("%q gives %q", stored, got)
		}
	}
}

func TestNoOptionNamesAFile(t *testing.T) {
	tricky := []string{"-o", "--fmad", "=", " ", "-O", "3", "/x", "-v", "--", "true", "-optf", "\n", "-c"}
	words := rapid.SliceOf(rapid.OneOf(rapid.String(), rapid.SampledFrom(tricky)))
	rapid.Check(t, func(t *rapid.T) {
		args, _ := parseOptions(strings.Join(words.Draw(t, "words"), ""), rapid.Bool().Draw(t, "object"))
		for _, arg := range args {
			name, value, _ := strings.Cut(arg, "=")
			isKnown := slices.ContainsFunc(knownOptions(), func(o option) bool { return "--"+o.Long == name })
			if !isKnown || strings.ContainsAny(value, "/.- \n") {
				t.Fatalf("ptxas would get %q", arg)
			}
		}
	})
}
