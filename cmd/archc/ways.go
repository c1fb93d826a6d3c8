package main

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"archc/archdb/host"
	"archc/archdb/policy"
	"archc/archdb/text"
	"archc/cmd/archc/internal/report"
	"archc/cmd/archc/internal/setup"
	"archc/compiler/rewrite"
	"archc/plugins/cmake"
	"archc/plugins/home"
	"archc/plugins/project"
	"archc/plugins/python"
)

const dirUsage = "put the mirror in this `folder`, readable by all, as an image needs"

// prepare resolves what every way into a build needs.
func prepare(o *options) (*setup.Build, error) {
	p, err := policy.Load(o.Sources)
	if err != nil {
		return nil, err
	}
	b, err := setup.New(p)
	if err != nil {
		return nil, err
	}
	if b.Local {
		stderr().Message(fmt.Sprintf("no targets are named, so the result is for this machine only (%s); name others with --target", text.List(p.Targets)))
	}
	if err := b.Check(); err != nil {
		return nil, refuse(err)
	}
	return b, nil
}

// prepareMirror makes a mirror that pins only the policy.
func prepareMirror(o *options, dir string) (*setup.Build, home.Mirror, error) {
	b, err := prepare(o)
	if err != nil {
		return nil, "", err
	}
	mirror, err := home.Make(b.Shim, b.Policy.Pins(), dir)
	return b, mirror, err
}

type pathAnswer struct {
	Schema    int               `json:"schema"`
	Home      home.Mirror       `json:"home"`
	NVCC      string            `json:"nvcc"`
	Toolchain string            `json:"toolchain,omitempty"`
	Env       map[string]string `json:"env,omitempty"`
}

func asMap(variables []project.Variable) map[string]string {
	m := map[string]string{}
	for _, v := range variables {
		m[v.Name] = v.Value
	}
	return m
}

// printPath writes a path for $(...), where it must stay as it is.
func printPath(path string) func(report.Printer) {
	return func(out report.Printer) {
		if report.IsTerminal(os.Stdout) {
			out.Line(path)
		} else {
			fmt.Println(path)
		}
	}
}

func envCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "env [flags]", Short: "Print the environment of `archc run`, for eval",
		Example: `  eval "$(archc env --target t4,h100)"` + "\n" + `  archc env --shell github >> "$GITHUB_ENV"`,
		Args:    noArguments, PreRunE: needsLinux,
	}
	o := addOptions(cmd, targetFlags, buildFlags)
	shellName := cmd.Flags().String("shell", "sh", "the `syntax`: sh, fish, dockerfile or github")
	dir := cmd.Flags().String("dir", "", dirUsage)
	fromSource := cmd.Flags().Bool("from-source", false, "stop projects from downloading prebuilt wheels")
	cmd.RunE = func(*cobra.Command, []string) error {
		shell, err := report.ShellNamed(*shellName)
		if err != nil {
			return err
		}
		b, err := prepare(o)
		if err != nil {
			return err
		}
		env, err := b.Environment(setup.Options{Dir: *dir, Torch: setup.DefaultPython().Torch(), FromSource: *fromSource, SpareCMake: cmake.NamesArchitectures(".")})
		if err != nil {
			return err
		}
		if o.json {
			variables := asMap(env.Variables)
			variables["PATH"] = env.Bin() + ":" + os.Getenv("PATH")
			return report.JSON(os.Stdout, pathAnswer{report.Schema, env.Mirror, env.Mirror.NVCC(), "", variables})
		}
		script, err := shell.Script(env.Variables, env.Bin())
		fmt.Print(script)
		return err
	}
	return cmd
}

func homeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "home [flags]", Short: "Print a CUDA_HOME that mirrors the toolkit, with the shim as bin/nvcc",
		Example: "  CUDA_HOME=$(archc home --target t4,h100) pip install --no-build-isolation .",
		Args:    noArguments, PreRunE: needsLinux,
	}
	o := addOptions(cmd, targetFlags, buildFlags)
	dir := cmd.Flags().String("dir", "", dirUsage)
	cmd.RunE = func(*cobra.Command, []string) error {
		b, mirror, err := prepareMirror(o, *dir)
		if err != nil {
			return err
		}
		torch := setup.DefaultPython().Torch()
		needed := append(withoutGPU(b, torch), setup.Headers(mirror, torch)...)
		if len(needed) > 0 {
			stderr().Message("on this machine a PyTorch build may also need these, which `archc run` would set:\n" +
				"export " + strings.Join(text.Map(needed, func(v project.Variable) string { return v.Name + "=" + text.Quote(v.Value) }), " "))
		}
		return answer(o, pathAnswer{report.Schema, mirror, mirror.NVCC(), "", asMap(needed)}, printPath(string(mirror)))
	}
	return cmd
}

// withoutGPU returns the variables without which a build that sees no GPU may never call nvcc.
func withoutGPU(b *setup.Build, torch python.Torch) []project.Variable {
	var needed []project.Variable
	if _, err := host.GPUs(); err == nil {
		return nil
	}
	if os.Getenv("FORCE_CUDA") == "" {
		needed = append(needed, project.Variable{Name: "FORCE_CUDA", Value: "1"})
	}
	if os.Getenv(project.TorchList) == "" {
		lists, exports := b.Lists(setup.Options{Torch: torch})
		exports = slices.DeleteFunc(exports, func(e rewrite.Export) bool { return e.Variable != project.TorchList })
		needed = append(needed,
			project.Variable{Name: project.TorchList, Value: asMap(lists)[project.TorchList]},
			project.Variable{Name: rewrite.ExportsVariable, Value: exports.String()})
	}
	return needed
}

func cmakeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "cmake [flags]", Short: "Print the path of a CMake toolchain file that uses the shim",
		Example: `  cmake -B build --toolchain "$(archc cmake --target t4,h100)"`,
		Args:    noArguments, PreRunE: needsLinux,
	}
	o := addOptions(cmd, targetFlags, buildFlags)
	dir := cmd.Flags().String("dir", "", dirUsage)
	chain := cmd.Flags().String("chain", "", "your own toolchain `file`, to load first (default $CMAKE_TOOLCHAIN_FILE)")
	cmd.RunE = func(*cobra.Command, []string) error {
		_, mirror, err := prepareMirror(o, *dir)
		if err != nil {
			return err
		}
		if _, ours := home.Of(os.Getenv("CMAKE_TOOLCHAIN_FILE")); *chain == "" && !ours {
			*chain = os.Getenv("CMAKE_TOOLCHAIN_FILE")
		}
		path, err := cmake.Toolchain(mirror, *chain)
		if err != nil {
			return err
		}
		return answer(o, pathAnswer{report.Schema, mirror, mirror.NVCC(), path, nil}, printPath(path))
	}
	return cmd
}

// cmakeFolderCommand is what toolchain files call. They are stored in build folders, so its flags must last.
func cmakeFolderCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "cmake-folder", Hidden: true, Args: noArguments}
	folder, toolchain, compiler := cmd.Flags().String("folder", "", ""), cmd.Flags().String("toolchain", "", ""), cmd.Flags().String("compiler", "", "")
	cmd.RunE = func(*cobra.Command, []string) error {
		mirror, err := setup.CMakeFolder(*folder, *toolchain, *compiler)
		fmt.Println(mirror)
		return err
	}
	return cmd
}
