package archdb

import (
	"fmt"
	"io/fs"
	"reflect"
	"slices"
	"strings"
	"testing"

	"archc/internal/fix"
	"archc/internal/list"

	"pgregory.net/rapid"
)

func target(t *testing.T, name string) Target {
	t.Helper()
	targets, err := ParseTargets([]string{name}, nil)
	if err != nil || len(targets) != 1 {
		t.Fatalf("%s: %v %v", name, targets, err)
	}
	return targets[0]
}

func TestTargetNames(t *testing.T) {
	for _, c := range []struct{ written, want string }{
		{"sm_86,8.6;86,SM-86,compute_86", "sm_86"},
		{"90a,100f,10.0a,12.0", "sm_90a,sm_100f,sm_100a,sm_120"},
		{"7.5 8.6+PTX", "sm_75,sm_86"},
		{"75 86@535", "sm_75,sm_86@535"},
		{"sm_130", "sm_130"},
		{"ampere", "sm_80,sm_86"},
		{"Blackwell", "sm_100,sm_103,sm_120,sm_121"},
		{"Ampere+Tegra", "sm_87"},
		{"Ada Lovelace", "sm_89"},
		{"T4, Tesla T4, t_4", "t4"},
		{"RTX 4090,rtx4090,NVIDIA GeForce RTX 4090 D", "rtx-4090"},
		{"Jetson Nano", "jetson-nano"},
		{"NVIDIA A100-SXM4-80GB,a100sxm480gb,NVIDIA A100 80GB PCIe,GRID A100-4C", "a100"},
		{"a10,a100,a40,a4000,t4,t4000,p4,p400", "a10,a100,a40,rtx-a4000,t4,jetson-thor,p4,quadro-p400"},
		{"GeForce GTX 1080 Ti,GeForce RTX 2070 Super with Max-Q Design", "gtx-1080,rtx-2070"},
		{"GeForce GTX 960M,GeForce GTX 960", "gtx-960m,gtx-960"},
		{"Quadro RTX 6000,NVIDIA RTX 6000 Ada Generation", "quadro-rtx-6000,rtx-6000-ada"},
		{"NVIDIA RTX PRO 6000 Blackwell Max-Q Workstation Edition", "rtx-pro-6000"},
		{
			"TITAN X (Pascal),GeForce GTX TITAN X,TITAN Xp,Orin (nvgpu)",
			"titan-x-pascal,gtx-titan-x,titan-xp,jetson-agx-orin",
		},
		{"NVIDIA H100 80GB HBM3,NVIDIA H100 NVL,NVIDIA GH200 480GB,NVIDIA H20", "h100,gh200,h20"},
		{
			"NVIDIA B300 SXM6 AC,NVIDIA L2,NVIDIA A10M,NVIDIA RTX A400,GeForce MX450,GeForce GT 710",
			"b300,l2,a10m,rtx-a400,mx450,gt-710",
		},
		{
			"GeForce RTX 3050 A Laptop GPU,GeForce RTX 3050 Laptop GPU,RTX 6000D,A100-PG509-200",
			"rtx-3050-a,rtx-3050,rtx-6000d,a100",
		},
		{"VR200,Vera Rubin NVL72,R200,Rubin", "vr200,r200,sm_107"},
		{"RTX Spark,NVIDIA RTX Spark N1X (6144-core Blackwell RTX GPU),DGX Spark", "rtx-spark,gb10"},
		{"NVIDIA RTX PRO 5500 Blackwell Workstation Edition,Jetson T2000,T2000", "rtx-pro-5500,jetson-t2000,t2000"},
		{
			"orin@540.4.0,orin@540.3,orin@540.9,a10@540.4",
			"jetson-agx-orin@jetpack-6.1,jetson-agx-orin@jetpack-6.0,jetson-agx-orin@jetpack-6.2.2,a10@540.04",
		},
		{"t4@535.104.05,t4@CUDA 12.2,orin@JetPack-6.1", "t4@535.104.05,t4@cuda-12.2,jetson-agx-orin@jetpack-6.1"},
	} {
		if targets, err := ParseTargets([]string{c.written}, nil); err != nil || Names(targets) != c.want {
			t.Errorf("%s: got %s, %v; want %s", c.written, Names(targets), err, c.want)
		}
	}
}

func TestTargetErrors(t *testing.T) {
	for _, c := range []struct{ written, want string }{
		{"RTX 6000", "rtx-6000-ada (sm_89)"},
		{"nano", "jetson-orin-nano"},
		{"TITAN X", "ambiguous"},
		{"agx", "jetson-thor"},
		{"h1000", "did you mean h100?"},
		{"4090", "did you mean rtx-4090?"},
		{"ampre", "did you mean ampere?"},
		{"8.66", "unknown target"},
		{"rxt 3090", "did you mean rtx-3090?"},
		{"rtx-4091", "did you mean rtx-4090?"},
		{"jetson orn", "did you mean jetson-agx-orin?"},
		{"RTX 1000", "rtx-pro-1000"},
		{"86a", "no sm_86a"},
		{"t4@", "unknown driver"},
		{"t4@12.2", "cuda-12.2"},
		{"orin@jetpack-9", "unknown JetPack"},
		{"@535", "unknown target"},
	} {
		_, err := ParseTargets([]string{c.written}, nil)
		if err == nil || !strings.Contains(fix.Of(err).String(), c.want) ||
			!strings.Contains(fix.Of(err).String(), "\nfix: ") {
			t.Errorf("%s: got %v, want %q and a fix", c.written, err, c.want)
		}
	}
}

// The names are of real GPUs that the database lacks, each beside a known one of another architecture.
func TestNoOtherArchitectureIsSuggested(t *testing.T) {
	for _, name := range []string{
		"GT 740", "GT 640", "GTX 745", "GTX 580", "GTX 860M", "K420", "Quadro M520", "RTX 4010", "P104-100", "B100",
		"B30", "T10", "MX100", "TITAN Y", "fermi",
	} {
		if _, err := ParseTargets([]string{name}, nil); err == nil ||
			strings.Contains(fix.Of(err).String(), "did you mean") {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAnArchitectureOlderThanTheTableHasNoFirstToolkit(t *testing.T) {
	if arch, _ := ParseArch("35"); arch.BuiltBy() != "CUDA 11.8 or older" {
		t.Error(arch.BuiltBy())
	}
}

func TestThorsTwoNames(t *testing.T) {
	for name, want := range map[string]string{"110a": "CUDA 13.0 or newer", "101a": "CUDA 12.8 to 12.9"} {
		if arch, _ := ParseArch(name); arch.BuiltBy() != want {
			t.Errorf("%s is built by %s", name, arch.BuiltBy())
		}
	}
	if got := target(t, "thor").Toolkits(); got != "CUDA 13.0 or newer" {
		t.Error(got)
	}
}

func TestTakes(t *testing.T) {
	for _, c := range []struct {
		gpu             string
		yes, no, unsure string
	}{
		{"sm_86", "sm_80 sm_86 compute_50 compute_86", "sm_75 sm_87 sm_89 compute_87 lto_86", ""},
		{"sm_89", "sm_80 sm_86 compute_87", "sm_87 sm_90", ""},
		{"jetson-nano", "sm_53 compute_50", "sm_50 sm_52", ""},
		{"t4", "sm_70 sm_75", "sm_72", ""},
		{"orin@jetpack-6.1", "sm_87 compute_80", "sm_80 sm_86", ""},
		{"orin@jetpack-7.2", "sm_87 sm_80", "sm_89", ""},
		{"orin@cuda-13.2", "sm_80", "sm_89", ""},
		{"h100", "sm_90 sm_90a compute_90a", "sm_89 sm_100", ""},
		{"b200", "sm_100f sm_100a compute_90", "compute_90a sm_103f", ""},
		{"b300", "sm_100 sm_100f compute_100f", "sm_100a compute_100a sm_101 compute_101", ""},
		{"thor", "sm_110 compute_101 compute_101a compute_100", "sm_100 compute_100f sm_120", "sm_101"},
		{"gb10", "sm_120 sm_120f compute_100", "sm_120a compute_100f", ""},
		{"rtx-spark", "sm_120 sm_121a", "sm_120a sm_100", ""},
		{"vr200", "sm_100 sm_100f sm_107a", "sm_100a sm_110 sm_120", ""},
		{"sm_131", "sm_131 compute_120", "sm_120", "sm_130"},
	} {
		for want, codes := range map[Fit]string{Yes: c.yes, No: c.no, Unsure: c.unsure} {
			for name := range strings.FieldsSeq(codes) {
				if code, _ := ParseCode(name); target(t, c.gpu).Takes(code) != want {
					t.Errorf("%s on %s: want %v", name, c.gpu, want)
				}
			}
		}
	}
}

func TestDrivers(t *testing.T) {
	for _, c := range []struct {
		target string
		need   Need
		want   Fit
	}{
		{"t4@525", NeedOfToolkit(1209), Yes}, {"t4@520", NeedOfToolkit(1200), No},
		{"t4@575", NeedOfToolkit(1302), No},
		{"t4@450.80.02", NeedOfToolkit(1108), Yes}, {"t4@450.51", NeedOfToolkit(1108), No},
		{"t4@450.51", NeedOfToolkit(1100), Yes},
		{"gtx-1080@415", NeedOfToolkit(1001), No}, {"gtx-1080@415", NeedOfToolkit(1000), Yes},
		{"t4@535", NeedOfPTX(808), No}, {"t4@575", NeedOfPTX(808), Yes}, {"t4@555", NeedOfPTX(805), Yes},
		{"t4@545", NeedOfZstd(), No}, {"t4@550", NeedOfZstd(), Yes},
		{"t4", NeedOfPTX(1203), Yes}, {"t4@700", NeedOfPTX(1203), Unsure}, {"t4@615", NeedOfPTX(1203), No},
		{"jetson-nano", NeedOfToolkit(1100), No}, {"sm_53", NeedOfToolkit(1209), Yes},
		{"v100", NeedOfPTX(900), Yes}, {"v100", NeedOfPTX(901), No}, {"k80", NeedOfPTX(708), No},
	} {
		if got := target(t, c.target).Assumed().Meets(c.need); got != c.want {
			t.Errorf("%s with a need of %s: got %v, want %v", c.target, c.need.Driver(), got, c.want)
		}
	}
	for name, want := range map[string]bool{
		"h100@470": true, "v100@590": true, "v100@580": false, "sm_70@590": false,
		"orin@jetpack-4.6": true, "t4@jetpack-6.1": true,
	} {
		if cause, _ := target(t, name).Mismatch(); (cause != "") != want {
			t.Errorf("%s: mismatch %q", name, cause)
		}
	}
}

// rowsOf lists the rows of a table, which may be a single row.
func rowsOf(table reflect.Value) []reflect.Value {
	if table.Kind() != reflect.Slice {
		return []reflect.Value{table}
	}
	var rows []reflect.Value
	for _, row := range table.Seq2() {
		rows = append(rows, row)
	}
	return rows
}

func TestEveryRowHasASource(t *testing.T) {
	files, err := data.ReadDir("data")
	if err != nil {
		t.Fatal(err)
	}
	all := onFirstUse(list.Map(files, func(f fs.DirEntry) string { return strings.TrimSuffix(f.Name(), ".toml") })...)()
	isKnown := func(key string) bool { return all.Sources[key] != "" }
	for field, table := range reflect.ValueOf(*all).Fields() {
		if field.Name == "Sources" || field.Name == "Ambiguous" { // which follows from the products
			continue
		}
		for i, row := range rowsOf(table) {
			sourced, _ := reflect.TypeAssert[Sourced](row.FieldByName("Sourced"))
			switch {
			case len(sourced.Source) == 0, !list.Every(sourced.Source, isKnown):
				t.Errorf("%s, row %d: its sources are %v", field.Name, i+1, sourced.Source)
			case slices.Contains(sourced.Source, "none") && sourced.Unsure != "all":
				t.Errorf("%s, row %d: it has no source, and is not marked unsure", field.Name, i+1)
			}
		}
	}
}

func TestTheShimDecodesOnlyItsOwnTables(t *testing.T) {
	if shim := db(); len(shim.Libraries)+len(shim.Shipped)+len(shim.Torch)+len(shim.Distributions) > 0 {
		t.Error("db has tables that a compile does not need")
	}
}

func TestTakesCompat(t *testing.T) {
	for name, want := range map[string]bool{"t4": true, "gh200": true, "m10": false, "mx450": false, "sm_80": false} {
		if target(t, name).TakesCompat() != want {
			t.Errorf("%s: want %v", name, want)
		}
	}
}

func TestTorchArchNames(t *testing.T) {
	if got := TorchArchNames()["Ampere"]; got != "8.0 8.6+PTX" {
		t.Errorf("Ampere is %q", got)
	}
	for name, items := range TorchArchNames() {
		for item := range strings.FieldsSeq(items) {
			if arch, _ := ParseArch(item); !arch.Known() {
				t.Errorf("%s has %s", name, item)
			}
		}
	}
}

func TestPythonPackages(t *testing.T) {
	for release, want := range map[string]bool{
		"mmcv 0.6.2": false, "mmcv 1.7.2": false, "mmcv 2.1.0": true, "mmcv 10.0": true, "mmcv-full 1.7.2": true,
		"flash_attn 1.0": true, "numpy 2.0": false,
	} {
		if name, version, _ := strings.Cut(release, " "); ReleaseNeedsCUDA(name, version) != want {
			t.Errorf("%s: want %v", release, want)
		}
	}
	if got := list.Map([]string{"cupy_backends", "vllm"}, MainPackage); !slices.Equal(got, []string{"cupy", "vllm"}) {
		t.Errorf("the main packages are %v", got)
	}
}

func TestEveryNameMeansItsProduct(t *testing.T) {
	seen := map[string]bool{}
	for _, p := range Products() {
		if seen[p.Name] {
			t.Errorf("%s has two rows", p.Name)
		}
		seen[p.Name] = true
		for _, name := range append(p.Aliases, p.Name) {
			if got := target(t, name); got.Name != p.Name || !p.CC.Known() {
				t.Errorf("%s means %s, want %s", name, got, p.Name)
			}
		}
	}
	for _, a := range db().Ambiguous {
		for _, meaning := range a.Means {
			target(t, meaning)
		}
	}
}

func TestParsedTargetsReadBack(t *testing.T) {
	pieces := []string{
		"t4", "RTX", "4090", " ", ",", ";", "@", "535", "cuda-", "12.2", "8.6", "+PTX", "90a", "sm_", "-", "jetpack",
		"6", ".", "é",
	}
	rapid.Check(t, func(t *rapid.T) {
		written := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 5).Draw(t, "list"), "")
		targets, err := ParseTargets([]string{written}, nil)
		again, againErr := ParseTargets([]string{Names(targets)}, nil)
		if err == nil && (againErr != nil || Names(again) != Names(targets)) {
			t.Fatalf("%s reads back as %s, %v", Names(targets), Names(again), againErr)
		}
	})
}

func TestABareMajorIsNoTarget(t *testing.T) {
	for _, name := range []string{"8", "10", "12"} {
		if _, err := ParseTargets([]string{name}, nil); err == nil ||
			!strings.Contains(fix.Of(err).String(), name+".0") {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAdvice(t *testing.T) {
	for _, c := range []struct{ names, want string }{
		{"sm_107", "torch 13.4, toolkit 13.4"},
		{"t4@595", "torch 13.2, toolkit 12.9"},
		{"t4", "torch 13.0, toolkit 12.9"},
		{"t4@535", "torch 12.6, toolkit 12.2"},
		{"t4@470", "torch 11.8, toolkit 11.4"},
		{"gtx-1080", "torch 12.6, toolkit 12.9"},
		{"rtx-5090@570", "torch 12.8, toolkit 12.8"},
		{"gtx-1080,rtx-5090", "torch 0.0, toolkit 12.9"},
		{"sm_110", "torch 0.0, toolkit 13.4"},
		{"k80,h100", "torch 11.8, toolkit 11.8"},
		{"jetson-nano", "torch 0.0, toolkit 10.2"},
		{"k80,rtx-5090", "torch 0.0, toolkit 0.0"},
	} {
		targets, err := ParseTargets([]string{c.names}, nil)
		build, _ := TorchFor(0, targets, X8664, NewCUDA(12, 9))
		got := fmt.Sprintf("torch %s, toolkit %s", build.CUDA, ToolkitFor(targets))
		if err != nil || got != c.want {
			t.Errorf("%s: %s, %v; want %s", c.names, got, err, c.want)
		}
	}
}

func TestFactsOfSoftware(t *testing.T) {
	allSpark := []string{"_ZN8allspark1kEv"}
	for fact, holds := range map[string]bool{
		"a floor":                IsFloorMacro("TCNN_MIN_GPU_ARCH") && !IsFloorMacro("TCNN_MIN"),
		"a dispatched kernel":    IsDispatched("_Z22gemm_4bit_sm75_m16n8k8v") && !IsDispatched("gemm"),
		"a loader":               LoadsCode("cuModuleLoadData") && !LoadsCode("cuInit"),
		"kernels for older GPUs": IsNeverCalled("k.so", allSpark, 90) && !IsNeverCalled("k.so", allSpark, 89),
		"a file for older GPUs":  IsNeverCalled("_vllm_fa3_C.abi3.so", nil, 100),
		"a file without kernels": !IsNeverCalled("k.so", nil, 100),
	} {
		if !holds {
			t.Error(fact)
		}
	}
}
