package projects

import (
	"slices"
	"strings"
	"testing"

	"archc/archdb"
	"archc/compiler/nvcc"
	"archc/compiler/rewrite"
	"archc/internal/list"
	"archc/internal/policy"
	"archc/internal/record"
	"archc/plugins"
)

func TestNoVariableReplacesAList(t *testing.T) {
	dir := tree(t,
		"setup.py", `os.environ.setdefault("TORCH_CUDA_ARCH_LIST", computed())`,
		"b.sh", `export CUDA_COMPUTE_CAP=${CUDA_COMPUTE_CAP:-80}`,
		"b/CMakeCache.txt", "TORCH_CUDA_ARCH_LIST:STRING=8.6\n",
	)
	always := []string{"CUDAARCHS", "CUPY_NVCC_GENERATE_CODE", "FLASH_ATTN_CUDA_ARCHS"}
	const tcnn = "TCNN_CUDA_ARCHITECTURES"
	for command, also := range map[string][]string{
		"pip install tinycudann":                         nil,
		"pip install ops -Ccmake.define." + tcnn + "=86": {tcnn},
		"cmake -B b":                            {tcnn},
		"cmake -B b -DTORCH_CUDA_ARCH_LIST=8.6": {tcnn, TorchList},
		"cmake --build " + dir + "/b":           {tcnn, TorchList},
		"sh " + dir + "/b.sh":                   {tcnn, "CUDA_COMPUTE_CAP"},
		"./build.sh":                            {tcnn},
		"pip install " + dir:                    {TorchList},
	} {
		steps := plugins.Steps(strings.Fields(command), "/w")
		want := list.Distinct(slices.Concat(always, also))
		if got := list.Distinct(See(steps, false).Spared); !slices.Equal(got, want) {
			t.Errorf("%s: got %s", command, got)
		}
		if got := See(steps, true).Spared; !slices.Equal(got, []string{"CUDAARCHS"}) {
			t.Errorf("%s, to prune: got %s", command, got)
		}
	}
}

// listsFor returns the Lists of a build for some targets, with the default policy and some variables of the user's.
func listsFor(t *testing.T, targets string, env map[string]string) Lists {
	t.Helper()
	return Lists{
		Policy:  &policy.Policy{Targets: parseTargets(t, targets), PTX: policy.Fallback{Mode: policy.Highest}},
		Toolkit: nvcc.Assumed(archdb.NewCUDA(12, 9)),
		Getenv:  func(name string) string { return env[name] },
	}
}

// valueOf returns what Export writes into a variable, or "" if it leaves the variable alone.
func valueOf(l Lists, name string) string {
	variables, _ := l.Export()
	v, _ := list.Find(variables, func(v Variable) bool { return v.Name == name })
	return v.Value
}

func TestWhatGoesIntoAVariable(t *testing.T) {
	picky := tree(t, "setup.py", `os.environ.setdefault("TORCH_CUDA_ARCH_LIST", "8.6")`)
	const cargo = "CUDA_COMPUTE_CAP"
	for _, c := range []struct{ targets, gpu, users, command, variable, want, exported string }{
		{"h100", "", "", "pip install ops", TorchList, "9.0+PTX", ":sm_90,compute_90:"},
		{"h100", "l4", "", "pip install ops", TorchList, "8.9+PTX;9.0+PTX", ":sm_90,compute_90:sm_89,compute_89:gpu"},
		{"h100", "l4", "8.0", "pip install ops", TorchList, "8.0;9.0+PTX", "sm_80:sm_90,compute_90"},
		{"h100", "l4", "", "pip install " + picky, TorchList, "8.6;9.0+PTX", ":sm_90,compute_90:sm_86:gpu"},
		{"a100", "", "Rubin", "pip install ops", TorchList, "Rubin;8.0", "sm_107,compute_107:sm_80"},
		{"t4", "", "", "nvcc -gencode arch=compute_75,code=sm_75", TorchList, "7.5+PTX", ""},
		{"h100", "", "", "cargo build", cargo, "90", ":sm_90,compute_90"},
		{"h100,b200", "", "", "cargo build", cargo, "89", ":sm_89,compute_89"},
		{"h100", "t4", "", "cargo build", cargo, "75", ":sm_75,compute_75:sm_75,compute_75:gpu"},
		{"h100", "t4", "", "make", cargo, "75", ""},
	} {
		l := listsFor(t, c.targets, map[string]string{c.variable: c.users})
		l.GPUs = parseTargets(t, c.gpu)
		l.Seen = See(plugins.Steps(strings.Fields(c.command), "/w"), false)
		_, exports := l.Export()
		exports = list.Filter(exports, func(e rewrite.Export) bool { return e.Variable == c.variable })
		exported := strings.TrimPrefix(rewrite.ParseExports(exports.String()).String(), c.variable+":")
		if got := valueOf(l, c.variable); got != c.want || exported != c.exported {
			t.Errorf("%+v: got %s, %s", c, got, exported)
		}
	}
}

func TestTheUsersListIsExtendedInItsOwnSyntax(t *testing.T) {
	const sm80 = "arch=compute_80,code=sm_80"
	const sm90 = "arch=compute_90,code=sm_90;arch=compute_90,code=compute_90"
	for _, c := range [][4]string{ // the targets, the variable, the user's value, and archc's
		{"h100", "CUDAARCHS", "80-real", "80-real;90-real;90-virtual"},
		{"h100", "CUDAARCHS", "90", "90"},
		{"h100", "CUDAARCHS", "100-virtual", "100-virtual;90-real"},
		{"h100", "CUDAARCHS", "native", ""},
		{"h100", "CUPY_NVCC_GENERATE_CODE", sm80, sm80 + ";" + sm90},
		{"l4", "FLASH_ATTN_CUDA_ARCHS", "90,100", "90;100;80"},
		{"h100", TorchList, "9.0a+PTX", "9.0a+PTX"},
		{"h100", "CUDA_COMPUTE_CAP", "80", ""},
	} {
		if got := valueOf(listsFor(t, c[0], map[string]string{c[1]: c[2]}), c[1]); got != c[3] {
			t.Errorf("%q: got %s", c, got)
		}
	}
}

func TestAListFollowsThePolicy(t *testing.T) {
	l := listsFor(t, "l4,h100", map[string]string{TorchList: "8.6"})
	expect(t, valueOf(l, TorchList), "8.6;8.9;9.0+PTX")
	l.Policy.Add = policy.AddMissing
	expect(t, valueOf(l, TorchList), "8.6;9.0+PTX")
	l.Policy.Prune = true
	expect(t, valueOf(l, TorchList), "8.9;9.0+PTX")
	l.Policy.PTX = policy.Fallback{Mode: policy.Lowest}
	expect(t, valueOf(l, TorchList), "9.0;8.9+PTX")
	l.Policy.PTX = policy.Fallback{Mode: policy.None}
	expect(t, valueOf(l, TorchList), "8.9;9.0")
}

func TestAListHoldsOnlyWhatTheInstalledTorchAccepts(t *testing.T) {
	for targets, want := range map[string]string{"l4": "8.6+PTX", "h100": "8.6+PTX", "a100,h100": "8.0+PTX"} {
		l := listsFor(t, targets, nil)
		l.Torch = []archdb.Arch{{Capability: 80}, {Capability: 86}}
		expect(t, valueOf(l, TorchList), want)
	}
}

func TestAnEarlierEnvIsNotTakenForTheUsers(t *testing.T) {
	env := map[string]string{TorchList: "7.5"}
	variables, exports := listsFor(t, "h100", env).Export()
	env[record.ExportsVariable] = exports.String()
	for _, v := range variables {
		env[v.Name] = v.Value
	}
	later := listsFor(t, "a100", env)
	expect(t, valueOf(later, TorchList), "7.5;8.0+PTX")
	expect(t, valueOf(later, "CUDA_COMPUTE_CAP"), "80")
}

func TestRefusedByTorch(t *testing.T) {
	l := listsFor(t, "", map[string]string{TorchList: "8.0+PTX 12.0f;80;Ampere"})
	refused, _ := l.RefusedByTorch()
	expect(t, refused, "[]") // what PyTorch accepts is not known

	l.Torch = []archdb.Arch{{Capability: 80}, {Capability: 120}}
	refused, rest := l.RefusedByTorch()
	expect(t, refused, "[12.0f 80]")
	expect(t, rest, "8.0+PTX;Ampere")
}
