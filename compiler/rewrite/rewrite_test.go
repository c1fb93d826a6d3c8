package rewrite

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"archc/archdb"
	"archc/compiler/nvcc"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/policy"
	"archc/internal/text"
)

type fataler interface{ Fatal(...any) }

func input(t fataler, source, line string, toolkit archdb.CUDA) Input {
	file, err := policy.Parse("archc.toml", []byte(source))
	if err != nil {
		t.Fatal(err)
	}
	p, err := policy.Resolve(file, nil)
	if err != nil {
		t.Fatal(err)
	}
	return Input{Line: parseLine(t, line), Policy: p, Toolkit: nvcc.Assumed(toolkit)}
}

func parseLine(t fataler, line string) *nvcc.Line {
	l, err := nvcc.Parse(strings.Fields(line), nvcc.World{Dir: "/w", Getenv: func(string) string { return "" }})
	if err != nil {
		t.Fatal(err)
	}
	return l
}

// built reads the images back from the rewritten line, so that the plan's own word is not taken for it.
func built(p *Plan, in Input) []archdb.Code {
	var gencodes []nvcc.Gencode
	for _, r := range p.Line.Requests(in.Toolkit, nil).Images {
		gencodes = append(gencodes, r.Gencode)
	}
	return nvcc.Images(gencodes)
}

func gencodes(images string) string {
	return strings.Join(list.Map(strings.Fields(images), func(name string) string {
		code, _ := archdb.ParseCode(name)
		return nvcc.Direct(code).String()
	}), " ")
}

func TestRules(t *testing.T) {
	const minRule = "\n[[rule]]\nmatch = 'k.cu'\nmin = 'sm_70'"
	const keepRule = "\n[[rule]]\nmatch = 'k.cu'\nkeep = true"
	const exported = "TORCH_CUDA_ARCH_LIST::sm_53,sm_75,compute_75"
	for _, c := range []struct {
		name, policy, line string
		toolkit            archdb.CUDA
		exports, objects   string
		want, says         string
	}{
		{name: "default is kept", policy: "targets='t4'", line: "-c k.cu", want: "sm_52 sm_75 compute_52 compute_75"},
		{
			name: "SASS from another virtual", policy: "targets='a10'",
			line: "-c k.cu -gencode arch=compute_80,code=sm_86", want: "sm_86 compute_80",
		},
		{
			name: "newer PTX is enough", policy: "targets='t4'", line: "-c k.cu -arch=sm_90",
			want: "sm_75 sm_90 compute_90",
		},
		{
			name: "f serves its family", policy: "targets='t4,b200,b300'",
			line: "-c k.cu " + gencodes("sm_75 sm_100f"), want: "sm_75 sm_100f compute_75",
		},
		{
			name: "f and plain never mix", policy: "targets='b200,100f'", line: "-c k.cu " + gencodes("sm_80"),
			want: "sm_80 sm_100f",
		},
		{
			name: "a target", policy: "targets='90a,h100'", line: "-c k.cu " + gencodes("sm_80"),
			want: "sm_80 sm_90 sm_90a compute_90",
		},
		{
			name: "all a", policy: "targets='t4,h100'", line: "-c k.cu -arch=sm_90a",
			want: "sm_90a compute_90 compute_90a", says: "left out: t4\n",
		},
		{
			name: "lowest", policy: "targets='t4,h100'\nptx='lowest'", line: "-c k.cu -arch=sm_80",
			want: "sm_75 sm_80 sm_90 compute_75 compute_80",
		},
		{
			name: "ptx list", policy: "targets='t4'\nptx=[61]", line: "-c k.cu " + gencodes("sm_75"),
			want: "sm_75 compute_61",
		},
		{
			name: "prune", policy: "targets='t4,h100'\nprune=true", line: "-c k.cu -arch=all",
			want: "sm_75 sm_90 compute_90",
		},
		{
			name: "older SASS", policy: "targets='l4'", line: "-c k.cu -arch=sm_75", toolkit: 1104,
			want: "sm_75 sm_86 compute_75 compute_86", says: "too old for l4",
		},
		{
			name: "PTX for a Jetson", policy: "targets='orin'\nptx='none'",
			line: "-c k.cu " + gencodes("sm_80"), toolkit: 1102, want: "sm_80 compute_86", says: "compiles at load",
		},
		{
			name: "Thor's old name", policy: "targets='thor'", line: "-c k.cu " + gencodes("sm_80"),
			want: "sm_80 sm_101 compute_101", says: "too old",
		},
		{
			name: "Thor's new name", policy: "targets='101'", line: "-c k.cu " + gencodes("sm_80"), toolkit: 1302,
			want: "sm_80 sm_110 compute_110",
		},
		{
			name: "too new", policy: "targets='v100'", line: "-c k.cu", toolkit: 1302,
			says: "build with CUDA 9.0 to 12.9",
		},
		{
			name: "driver too old", policy: "targets='gtx-1080@415'", line: "-c k.cu", toolkit: 1001,
			says: "build with CUDA 9.0 to 10.0",
		},
		{
			name: "unknown is passed on", policy: "targets='t4'", line: "-c k.cu -arch=sm_130",
			want: "sm_75 sm_130 compute_130",
		},
		{
			name: "lacking is dropped", policy: "targets='t4'", line: "-c k.cu -arch=sm_120", toolkit: 1200,
			want: "sm_75 compute_75", says: "dropped sm_120, compute_120",
		},
		{name: "LTO", policy: "targets='t4'", line: "-c k.cu -dlto -arch=sm_80", want: "compute_80 lto_75 lto_80"},
		{
			name: "min", policy: "targets='53,t4'" + minRule, line: "-c k.cu " + gencodes("sm_80"),
			want: "sm_75 sm_80 compute_75",
		},
		{
			name: "keep", policy: "targets='t4'\nprune=true" + keepRule, line: "-c k.cu -arch=sm_80",
			want: "sm_80 compute_80",
		},
		{
			name: "a rule spares what was asked", policy: "targets='53,t4'" + minRule,
			line: "-c k.cu -arch=sm_53", exports: exported, want: "sm_53 sm_75 compute_53 compute_75",
		},
		{
			name: "a rule removes an export", policy: "targets='53,t4'" + minRule,
			line: "-c k.cu " + gencodes("sm_53 sm_75 compute_75"), exports: exported, want: "sm_75 compute_75",
		},
		{
			name: "a longer list is no export", policy: "targets='53,t4'" + keepRule,
			line: "-c k.cu " + gencodes("sm_53 sm_75 sm_80 compute_75"), exports: exported,
			want: "sm_53 sm_75 sm_80 compute_75",
		},
		{
			name: "an export beside the project's own flag", policy: "targets='53,t4'" + keepRule,
			line: "-c k.cu -arch=sm_75 -gencode=arch=compute_53,code=[sm_53] " +
				"-gencode=arch=compute_75,code=[sm_75] -gencode=arch=compute_75,code=[compute_75]",
			exports: "CUDAARCHS::sm_53,sm_75,compute_75", want: "sm_75 compute_75",
		},
		{
			name: "nothing left", policy: "targets='53'" + minRule,
			line: "-c k.cu " + gencodes("sm_53 compute_53"), exports: "V::sm_53,compute_53", want: "sm_70 compute_70",
		},
		{
			name: "a floor in a macro", policy: "targets='t4,h100'",
			line: "-c k.cu -DTCNN_MIN_GPU_ARCH=90 -arch=sm_90", want: "sm_90 compute_90",
		},
		{
			name: "add missing", policy: "targets='t4,a10'\nadd='missing'", line: "-c k.cu " + gencodes("sm_80"),
			want: "sm_75 sm_80 compute_80",
		},
		{
			name: "PTX is no SASS", policy: "targets='a10'\nadd='missing'", line: "-c k.cu -arch=compute_80",
			want: "sm_86 compute_80 compute_86",
		},
		{
			name: "add missing keeps what it counts on", policy: "targets='a10'\nadd='missing'\nprune=true",
			line: "-c k.cu " + gencodes("sm_75 sm_80"), want: "sm_80 compute_80",
		},
		{
			name: "add missing on a link", policy: "targets='a10'\nadd='missing'",
			line: "-dlink k.o " + gencodes("sm_80"), objects: "sm_80", want: "sm_80",
		},
		{
			name: "only a, of a newer toolkit", policy: "targets='11.0'", line: "-c k.cu -arch=sm_110a",
			says: "sm_110a takes CUDA 13.0 or newer",
		},
		{
			name: "one a of a newer toolkit", policy: "targets='h100,11.0'",
			line: "-c k.cu " + gencodes("sm_90a sm_110a"), want: "sm_90a", says: "sm_110a takes CUDA 13.0",
		},
		{
			name: "zstd", policy: "targets='t4@535'", line: "-c k.cu -arch=sm_75 -compress-mode=size",
			want: "sm_75 compute_75", says: "size became speed",
		},
		{
			name: "link", policy: "targets='t4,a10'", line: "-dlink k.o -arch=sm_90", objects: "compute_75",
			want: "sm_75 sm_86 sm_90 compute_90",
		},
		{
			name: "link for a", policy: "targets='h100'", line: "-dlink k.o", objects: "sm_90a",
			want: "sm_52 sm_90a compute_52",
		},
		{
			name: "link needs -dlto for LTO", policy: "targets='t4'", line: "-dlink k.o", objects: "lto_75",
			says: "k.o has no code that can be linked for t4",
		},
		{
			name: "link to a Jetson", policy: "targets='87'", line: "k.o -o app", objects: "sm_80",
			says: "no code that can be linked for sm_87",
		},
		{name: "host link", policy: "targets='t4'", line: "k.o -o app", want: "sm_52 compute_52"},
	} {
		t.Run(c.name, func(t *testing.T) {
			in := input(t, c.policy, c.line, cmp.Or(c.toolkit, 1209))
			in.Exports = ParseExports(c.exports)
			if code, ok := archdb.ParseCode(c.objects); ok {
				in.Objects = []Object{{"k.o", policy.Place{Path: "/w/k.cu"}, []archdb.Code{code}}}
			}
			var got, said string
			if p, err := Make(in); err != nil {
				said = fix.Of(err).String()
			} else {
				got = strings.Join(text.Strings(built(p, in)), " ")
				said = strings.Join(text.Strings(p.Warnings), "\n")
			}
			if got != c.want || !strings.Contains(said, c.says) || c.says == "" && said != "" {
				t.Errorf("got %q and %q; want %q and %q", got, said, c.want, c.says)
			}
		})
	}
}

func randomInput(t *rapid.T) Input {
	const numbers = "35 50 53 61 72 75 80 86 87 89 90 90a 100 100f 101 103 110 120 120a 121"
	number := rapid.SampledFrom(strings.Fields(numbers))
	flag := rapid.Custom(func(t *rapid.T) string {
		form := rapid.SampledFrom([]string{
			"-arch=sm_N", "-arch compute_N", "-gencode arch=compute_N,code=sm_N",
			"--generate-code=code=[sm_N,compute_N],arch=compute_N",
			"-gencode arch=compute_N,code=lto_N", "-arch=all-major", "-arch=native", "-O3",
		}).Draw(t, "form")
		return strings.ReplaceAll(form, "N", number.Draw(t, "number"))
	})
	line := "-dc k.cu " + strings.Join(rapid.SliceOfN(flag, 0, 3).Draw(t, "flags"), " ")
	if !strings.Contains(line, "code=") && rapid.Bool().Draw(t, "lto") {
		line += " -dlto"
	}
	source := fmt.Sprintf("targets=%q\nptx=%q\nprune=%t\nadd=%q\n",
		strings.Join(rapid.SliceOfN(number, 1, 4).Draw(t, "targets"), ","),
		rapid.SampledFrom([]string{"highest", "lowest", "none", "75"}).Draw(t, "ptx"), rapid.Bool().Draw(t, "prune"),
		rapid.SampledFrom([]string{"all", "missing"}).Draw(t, "add"))
	if rapid.IntRange(0, 3).Draw(t, "rule") == 0 {
		source += "[[rule]]\nmatch='*.cu'\nmin='" + number.Draw(t, "min") + "'"
	}
	toolkit := rapid.SampledFrom([]archdb.CUDA{1002, 1104, 1108, 1200, 1208, 1209, 1302}).Draw(t, "toolkit")
	return input(t, source, line, toolkit)
}

func TestIdempotent(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		in := randomInput(t)
		first, err := Make(in)
		if err != nil {
			return
		}
		in.Line = first.Line
		second, err := Make(in)
		if err != nil {
			t.Fatal(err)
		}
		if a, b := first.Line.Command("").Args, second.Line.Command("").Args; !slices.Equal(a, b) {
			t.Fatalf("%v became %v", a, b)
		}
	})
}

func TestTheHostSideStaysTheLinesOwn(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		in := randomInput(t)
		in.NeedsOwnHost = true
		own := in.Line.Requests(in.Toolkit, nil).Images
		p, err := Make(in)
		if err != nil || len(own) == 0 || in.Toolkit.Lacks(nvcc.HostOf(own)) {
			return
		}
		if got := nvcc.HostOf(p.Line.Requests(in.Toolkit, nil).Images); got != nvcc.HostOf(own) {
			t.Fatalf("the host side goes from %s to %s in %v", nvcc.HostOf(own), got, p.Line.Command("").Args)
		}
	})
}

func TestWhatArchcExportedIsNotTheHostSide(t *testing.T) {
	for exports, want := range map[string]string{"V:sm_80:sm_90": "sm_80", "V::sm_120,sm_80,sm_90": "sm_120"} {
		line := map[string]string{"sm_80": "sm_80 sm_90", "sm_120": "sm_120 sm_80 sm_90"}[want]
		in := input(t, "targets='"+strings.ReplaceAll(line, " ", ",")+"'", "-c k.cu "+gencodes(line), 1209)
		in.Exports = ParseExports(exports)
		p, _ := Make(in)
		if got := nvcc.HostOf(p.Line.Requests(in.Toolkit, nil).Images); got.String() != want {
			t.Errorf("%s: got %s", exports, got)
		}
	}
}

func TestTheSpecificFormTakesThePlainOnesPlace(t *testing.T) {
	in := input(t, "targets='t4,h100'", "-c k.cu "+gencodes("sm_80"), 1209)
	in.NeedsSpecific = []archdb.Capability{90}
	p, _ := Make(in)
	if got := text.List(built(p, in)); got != "sm_75, sm_80, sm_90a, compute_75" {
		t.Error(got)
	}
}

func TestCoversEveryTargetAndKeepsTheRest(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		in := randomInput(t)
		p, err := Make(in)
		if err != nil {
			if !strings.Contains(fix.Of(err).String(), "\nfix: ") {
				t.Fatal("no fix: ", err)
			}
			return
		}
		checkCoversEveryTarget(t, p, in)
		checkKeepsTheLinesOwn(t, p, in)
		checkNVCCTakesTheAdded(t, p, in)
	})
}

func checkCoversEveryTarget(t *rapid.T, p *Plan, in Input) {
	images := built(p, in)
	for _, target := range in.Policy.Targets {
		runs := func(c archdb.Code) bool {
			if c.Kind == archdb.PTX {
				return target.Takes(c) == archdb.Yes && slices.Contains(p.JIT, target.Arch.Capability)
			}
			return target.Takes(c.As(archdb.SASS)) == archdb.Yes
		}
		named := p.Unchanged != "" && strings.Contains(strings.Join(text.Strings(p.Warnings), ""), target.Name)
		if !slices.ContainsFunc(images, runs) && p.Rules.Allow(target.Arch) && !named {
			t.Fatalf("%s is skipped in silence: %v", target, images)
		}
	}
}

func checkKeepsTheLinesOwn(t *rapid.T, p *Plan, in Input) {
	images := built(p, in)
	for _, r := range in.Line.Requests(in.Toolkit, nil).Images {
		if !in.Policy.Prune && !in.Toolkit.Lacks(r.Virtual) && !slices.Contains(images, r.Image()) {
			t.Fatalf("%s is lost from %v", r.Image(), images)
		}
	}
}

func checkNVCCTakesTheAdded(t *rapid.T, p *Plan, in Input) {
	images := built(p, in)
	for _, c := range nvcc.Images(p.Gencodes(Added)) {
		twin := c
		twin.Suffix = map[archdb.Suffix]archdb.Suffix{"": archdb.Family, archdb.Specific: "none"}[c.Suffix]
		clashes := c.Kind == archdb.SASS && slices.Contains(images, twin)
		if !in.Toolkit.Builds(c.Arch) || clashes {
			t.Fatalf("nvcc would refuse %s in %v", c, images)
		}
	}
}
