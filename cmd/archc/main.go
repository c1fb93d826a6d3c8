// Command archc gives every CUDA source code for the GPUs that it has to run on, and proves it from the
// bytes. Called by the name nvcc, it is the shim.
package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"archc/cmd/archc/internal/release"
	"archc/cmd/archc/internal/report"
	"archc/compiler"
	"archc/compiler/nvcc"
	"archc/compiler/process"
)

// exit ends a command that has said what there was to say.
type exit struct{ process.Status }

func (e exit) Error() string { return fmt.Sprint("exit status ", e.Code) }

// errNo is the answer no. Any other error means that archc could not answer, and ends with status 2.
var errNo = exit{process.Status{Code: 1}}

func main() {
	var err error
	switch {
	case filepath.Base(os.Args[0]) == "nvcc":
		err = shim(os.Args[1:], nvcc.PathFirst)
	case len(os.Args) > 1 && os.Args[1] == "nvcc":
		err = shim(os.Args[2:], nvcc.HomeFirst)
	default:
		err = rootCommand().Execute()
	}
	var e exit
	if errors.As(err, &e) {
		e.Exit()
	} else if err != nil {
		stderr().Message(err.Error())
		os.Exit(2)
	}
}

func shim(args []string, order nvcc.Order) error {
	if err := needsLinux(nil, nil); err != nil {
		return err
	}
	return exit{compiler.Main(args, order)}
}

func needsLinux(*cobra.Command, []string) error {
	if runtime.GOOS != "linux" {
		return errors.New("this command needs Linux or WSL\nfix: run it there; verify, inspect, why, doctor, init, gpus and config work here")
	}
	return nil
}

// refuse says why the answer is no.
func refuse(err error) error {
	stderr().Message(err.Error())
	return errNo
}

func stdout() report.Printer { return report.To(os.Stdout) }
func stderr() report.Printer { return report.To(os.Stderr) }

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "archc",
		Short: release.Summary,
		Long: "archc is a drop-in nvcc that gives every source SASS for your target GPUs and a PTX fallback,\n" +
			"and verifies the result from its bytes.\n\nExit status: 0 good, 1 the answer is no, 2 archc could not answer.",
		Example: "  archc doctor\n  archc run --target t4,h100 -- pip install --no-build-isolation .\n  archc verify --target t4 dist/*.whl",
		Version: release.Version, SilenceUsage: true, SilenceErrors: true,
	}
	root.SetFlagErrorFunc(usageError)
	root.AddCommand(
		runCommand(), envCommand(), homeCommand(), cmakeCommand(), cmakeFolderCommand(), planCommand(),
		verifyCommand(), inspectCommand(), doctorCommand(), whyCommand(), initCommand(), gpusCommand(), configCommand(), versionCommand(),
		&cobra.Command{ // main runs it, before any flag is read
			Use: "nvcc ARGS...", Short: "The shim, by another name", Example: "  ARCHC_TARGETS=t4,h100 archc nvcc -c nms.cu",
			Run: func(*cobra.Command, []string) {},
		},
	)
	root.SetVersionTemplate(thisVersion().String() + "\n")
	root.InitDefaultCompletionCmd()
	if completion, _, err := root.Find([]string{"completion"}); err == nil {
		completion.Short, completion.Example = "Print the completion script for a shell", "  source <(archc completion bash)\n  archc completion fish | source"
	}
	return root
}

func usageError(cmd *cobra.Command, err error) error {
	example, _, _ := strings.Cut(strings.TrimSpace(cmd.Example), "\n")
	return fmt.Errorf("%w\nfix: see `%s --help`; for example: %s", err, cmd.CommandPath(), example)
}

// needs demands at least one argument.
func needs(what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return usageError(cmd, fmt.Errorf("%s needs %s", cmd.Name(), what))
		}
		return nil
	}
}

func noArguments(cmd *cobra.Command, args []string) error {
	if len(args) > 0 {
		return usageError(cmd, fmt.Errorf("%s takes no argument, and got %q", cmd.Name(), args[0]))
	}
	return nil
}
