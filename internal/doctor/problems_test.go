package doctor

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"archc/archdb"
	"archc/compiler/nvcc"
	"archc/internal/files"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/python"
	"archc/internal/remedy"
	"archc/internal/toolkits"
	"archc/internal/verdict"
	"archc/internal/verify"
)

func targets(t *testing.T, names string) []archdb.Target {
	t.Helper()
	if names == "" {
		return nil
	}
	all, err := archdb.ParseTargets([]string{names}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return all
}

type change = func(*Machine)

// toolkit installs one, with GCC 14 as its host compiler.
func toolkit(major, minor int) change {
	return func(m *Machine) {
		k := toolkits.Toolkit{Toolkit: nvcc.Assumed(archdb.NewCUDA(major, minor)), Compiler: nvcc.Host{GCC: 14}}
		k.NVCC = fmt.Sprintf("/cuda-%s/bin/nvcc", k.Version)
		m.Toolkits = append(m.Toolkits, k)
	}
}

func torchFor(major, minor int) change {
	return func(m *Machine) { m.Torch = python.Torch{Version: "2.8.0", CUDA: archdb.NewCUDA(major, minor)} }
}

// has installs a package of one file, with the same finding for every target. Its fix is a rebuild, but for damage and new kernels.
func has(name string, kind PackageKind, v verdict.Verdict, reason verdict.Reason) change {
	return func(m *Machine) {
		advice := fix.Rebuild("build it again")
		if words := map[verdict.Reason]string{verdict.Unreadable: "fetch it again", verdict.TooNew: "avoid them"}[reason]; words != "" {
			advice = fix.Fix{Advice: words}
		}
		f := &verify.File{Binary: verify.Binary{Location: files.Location{Path: "/site/" + name + "/_C.so"}}}
		f.Findings = verdict.Finding{Verdict: v, Reason: reason, Fix: advice}.ForEach(m.JudgedFor())
		var way remedy.Origin = remedy.Build{Command: []string{"pip", "install", "/src/" + name}}
		if kind == Prebuilt {
			way = remedy.Makers{Name: name}
		}
		m.Packages = append(m.Packages, &Package{
			Name: name, Kind: kind, Files: []*verify.File{f}, Way: way,
		})
	}
}

// summary is a problem's kind, the type of its cause, and the command of its fix or else the advice.
func summary(p Problem) string {
	cause := strings.TrimPrefix(fmt.Sprintf("%T", p.Cause), "doctor.")
	if c, ok := p.Cause.(PackageFails); ok {
		cause = c.Package + " " + []string{"lacks SASS", "lacks kernels", "fails in part", "may not run", "will not run"}[c.Degree]
	}
	if p.Warning {
		cause += " (warning)"
	}
	if p.Fix.Command.IsZero() {
		return fmt.Sprintf("%s: %s: %s", p.Kind, cause, p.Fix.Advice)
	}
	return fmt.Sprintf("%s: %s: %s", p.Kind, cause, p.Fix.Command)
}

func machine(t *testing.T, names string, changes ...change) *Machine {
	t.Helper()
	m := &Machine{CPU: archdb.X8664, Targets: targets(t, names), Installer: []string{"pip", "install"}}
	for _, change := range changes {
		change(m)
	}
	return m
}

func TestProblems(t *testing.T) {
	const rebuildOps = "package: ops will not run: archc run --target t4 -- pip install /src/ops"
	brokenOps, cuda129 := has("ops", Extension, verdict.Fail, verdict.NoImage), toolkit(12, 9)
	for name, c := range map[string]struct {
		machine *Machine
		want    []string // how each summary starts
	}{
		"healthy":                          {machine(t, "t4", cuda129, torchFor(12, 9), has("ops", Extension, verdict.Native, "")), nil},
		"no toolkit, and nothing to build": {machine(t, "t4"), nil},
		"a driver older than the GPU":      {machine(t, "h100@470", cuda129), []string{"driver: DriverMismatch: "}},
		"a package for another GPU":        {machine(t, "t4", cuda129, brokenOps), []string{rebuildOps}},
		"kernels for newer GPUs":           {machine(t, "t4", has("ops", Extension, verdict.Partial, verdict.TooNew)), []string{"package: ops lacks kernels (warning): avoid them"}},
		"PTX that is made at run time":     {machine(t, "t4", has("ops", Prebuilt, verdict.JIT, verdict.RunTime)), nil},
		"a near miss":                      {machine(t, "b300", has("ops", Prebuilt, verdict.Partial, verdict.NearMiss)), []string{"package: ops fails in part: install another"}},
		"no toolkit to build it with": {machine(t, "t4", torchFor(12, 6), brokenOps), []string{
			"toolkit: NoToolkit: conda install -c conda-forge cuda-nvcc=12.6 ", rebuildOps,
		}},
		"a toolkit that is not PyTorch's": {machine(t, "t4", toolkit(13, 0), torchFor(12, 8)), []string{
			"toolkit: NoFittingToolkit: conda install -c conda-forge cuda-nvcc=12.8 ",
		}},
		"the right toolkit is the second": {machine(t, "t4", toolkit(13, 0), cuda129, torchFor(12, 8), brokenOps), []string{
			"package: ops will not run: archc run --target t4 --nvcc /cuda-12.9/bin/nvcc -- ",
			"toolkit: WrongDefault (warning): export CUDA_HOME=/cuda-12.9;",
		}},
		"no toolkit for both ends": {machine(t, "sm_35,b200", cuda129), []string{"toolkit: NoFittingToolkit: no one toolkit builds"}},
		"a GCC that is too new":    {machine(t, "t4", toolkit(12, 0)), []string{"compiler: BadCompiler: export CC=gcc-12 "}},
		"an older GCC is there": {
			machine(t, "t4", toolkit(12, 0), func(m *Machine) { m.Toolkits[0].OlderGCC = 11 }), []string{"compiler: BadCompiler: export CC=gcc-11 "},
		},
		"no host compiler": {
			machine(t, "t4", cuda129, func(m *Machine) { m.Toolkits[0].CompilerErr = errors.New("none") }), []string{"compiler: BadCompiler: install g++"},
		},
		"the policy's nvcc is gone": {
			machine(t, "t4", func(m *Machine) { m.NoNVCC = fix.Advise("name another").Errorf("gone") }), []string{"toolkit: BadNVCC: name another"},
		},
		"a PyTorch for the CPU, whose companion comes with it": {
			machine(t, "t4", cuda129, torchFor(0, 0), has("torchvision", Extension, verdict.Fail, verdict.NoDeviceCode), func(m *Machine) { m.Companions = []string{"torchvision"} }),
			[]string{"torch: TorchWithoutCUDA: pip install --force-reinstall torch==2.8.0 torchvision --index-url https://download.pytorch.org/whl/cu1"},
		},
		"a PyTorch for the CPU, and no GPU": {machine(t, "", torchFor(0, 0)), nil},
		"a PyTorch on a Jetson": {
			machine(t, "jetson-nano", torchFor(10, 2), has("torch", PyTorch, verdict.Fail, verdict.NoImage)), []string{"torch: torch will not run: on the Jetson"},
		},
		"a library that users do not build": {
			machine(t, "t4", has("cutensor", Prebuilt, verdict.Fail, verdict.NoImage)), []string{"package: cutensor will not run: install another published build of cutensor, one that supports t4"},
		},
		"only PTX": {machine(t, "t4", has("ops", Extension, verdict.JIT, verdict.PTXOnly)), []string{"package: ops lacks SASS (warning): archc run "}},
		"kernels for another GPU, in a library and in an extension": {
			machine(t, "t4", cuda129, has("lib", Prebuilt, verdict.Partial, verdict.Specialised), has("ops", Extension, verdict.Partial, verdict.Specialised)),
			[]string{"package: ops may not run: ", "package: lib lacks SASS (warning): "},
		},
		"without a target, only what fails on any GPU": {
			machine(t, "", brokenOps, has("cut", Extension, verdict.Unknown, verdict.Unreadable)), []string{"package: cut may not run: fetch it again"},
		},
	} {
		got := list.Map(c.machine.Problems(false, false), summary)
		if !slices.EqualFunc(got, c.want, strings.HasPrefix) {
			t.Errorf("%s:\n got %q\nwant %q", name, got, c.want)
		}
	}
}

func TestStrictAndAllowJIT(t *testing.T) {
	m := machine(t, "t4", has("ops", Extension, verdict.JIT, verdict.PTXOnly))
	if usual, strict, allowed := m.Problems(false, false), m.Problems(true, false), m.Problems(true, true); !Healthy(usual) || Healthy(strict) || len(allowed) > 0 {
		t.Errorf("usual %v, strict %v, allowed %v", usual, strict, allowed)
	}
}

func TestAPackageIsAsGoodAsItsWorstFile(t *testing.T) {
	m := machine(t, "t4", has("a", Extension, verdict.NA, verdict.OtherHost), has("b", Extension, verdict.Partial, verdict.NoImage), has("c", Extension, verdict.JIT, verdict.PTXOnly))
	p := Package{Files: slices.Concat(m.Packages[0].Files, m.Packages[1].Files, m.Packages[2].Files)}
	if got := p.Verdict(0); got != verdict.Partial {
		t.Error(got)
	}
}

func checkProblems(t *testing.T, cases map[string]*Machine) {
	t.Helper()
	for want, m := range cases {
		got := strings.Join(list.Map(m.Problems(false, false), summary), "; ")
		if want = strings.TrimLeft(want, " "); got != want {
			t.Errorf("\n got %q\nwant %q", got, want)
		}
	}
}

func compiles(user string, tool Tool, major, minor int) change {
	return func(m *Machine) {
		c := Compiler{Tool: tool, User: user, Path: "/env/site-packages/nvidia/" + string(tool), Version: archdb.NewCUDA(major, minor)}
		if tool == PTXAS {
			c.Variable = "TRITON_PTXAS_PATH"
		}
		m.Compilers = append(m.Compilers, c)
	}
}

func TestCompilersThatRunLater(t *testing.T) {
	checkProblems(t, map[string]*Machine{
		"run-time: CompilerFails: pip install 'nvidia-cuda-nvrtc-cu12==12.9.*'":          machine(t, "rtx-5080@575", compiles("cupy", NVRTC, 12, 6)),
		"run-time: CompilerFails: export TRITON_PTXAS_PATH=/cuda-13.0/bin/ptxas":         machine(t, "12.1", toolkit(13, 0), compiles("triton", PTXAS, 12, 8)),
		"run-time: CompilerFails: pip install 'nvidia-cuda-nvcc-cu12==12.2.*'":           machine(t, "t4@535", compiles("numba-cuda", NVVM, 12, 9)),
		"run-time: CompilerFails (warning): pip install 'nvidia-cuda-nvcc-cu12==12.2.*'": machine(t, "t4@535", compiles("numba", NVVM, 12, 9)),
		"":  machine(t, "l4@535", compiles("cupy", NVRTC, 12, 9), compiles("triton", PTXAS, 12, 8)), // they make SASS
		" ": machine(t, "l4", compiles("cupy", NVRTC, 11, 7)),                                       // sm_86 runs there
	})
}

func misses(f LoadFault) change {
	return func(m *Machine) {
		m.Packages = append(m.Packages, &Package{Name: "ops", Kind: Extension, Loading: []LoadFault{f}, Way: remedy.Build{Command: []string{"pip", "install", "."}, IsPip: true}})
	}
}

func TestLoading(t *testing.T) {
	inConda := func(m *Machine) {
		m.Conda = &remedy.Channel{Tool: "conda", Prefix: "/env", Channels: []string{"conda-forge"}}
	}
	onPath := func(m *Machine) { m.LibraryPath = []string{"/mine", "/cuda/lib64/"} }
	const conda = "--prefix /env --override-channels -c conda-forge "
	checkProblems(t, map[string]*Machine{
		"loading: DoesNotLoad: archc run --target t4 -- pip install . --no-cache-dir": machine(t, "t4", toolkit(12, 9), torchFor(12, 9), misses(LoadFault{Symbol: "_ZN3c105ErrorC2Ev"})),
		"loading: DoesNotLoad: export LD_LIBRARY_PATH=/mine":                          machine(t, "t4", onPath, misses(LoadFault{Found: "/cuda/lib64/libnvJitLink.so.12", Hidden: "/own"})),
		"loading: DoesNotLoad: conda install " + conda + "libcublas cuda-version=12":  machine(t, "t4", inConda, misses(LoadFault{Library: "libcublas.so.12"})),
		"loading: DoesNotLoad: conda update " + conda + "libstdcxx-ng":                machine(t, "t4", inConda, misses(LoadFault{Library: "libstdc++.so.6", Found: "/env/lib/libstdc++.so.6", Version: "GLIBCXX_3.4.32"})),
		"": machine(t, "t4", misses(LoadFault{Library: "libnvinfer.so.10", Weight: Doubtful})),
	})
}

func TestAPyTorchFixSaysWhenItGoesBack(t *testing.T) {
	for _, c := range []struct{ target, version, advice, command string }{
		{"rtx-5090@580", "2.13.0+cu126", "install PyTorch's build for CUDA 13.0", "torch==2.13.0 --index-url https://download.pytorch.org/whl/cu130"},
		{"rtx-5090@570", "2.14.0+cu126", "update to driver 580 (CUDA 13.0) or newer; or go back from PyTorch 2.14 to 2.11", "torch --index-url https://download.pytorch.org/whl/cu128"},
		{"k80", "2.12.0+cu126", "go back from PyTorch 2.12 to 2.7", "torch --index-url https://download.pytorch.org/whl/cu118"},
		{"rtx-5090", "2.5.1+cu126", "which is of a newer release than your 2.5", "torch --index-url https://download.pytorch.org/whl/cu128"},
	} {
		m := machine(t, c.target, torchFor(12, 6), has("torch", PyTorch, verdict.Fail, verdict.NoImage), func(m *Machine) { m.Torch.Version = c.version })
		if got := m.Problems(false, false)[0].Fix; !strings.Contains(got.Advice, c.advice) || !strings.Contains(got.Command.String(), c.command) {
			t.Errorf("%s on %s: %s", c.version, c.target, got)
		}
	}
}
