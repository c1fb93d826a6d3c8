package buildenv

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"archc/compiler/mirror"
	"archc/compiler/rewrite"
	"archc/internal/fix"
	"archc/internal/host"
	"archc/internal/list"
	"archc/internal/python"
	"archc/internal/record"
	"archc/internal/text"
	"archc/plugins/projects"
)

// forceCUDA makes many PyTorch extensions build their kernels where they see no GPU.
const forceCUDA = "FORCE_CUDA"

// BesidesHome returns the variables that a PyTorch build on this machine may need besides a mirror as CUDA_HOME.
func (b *Build) BesidesHome(m mirror.Mirror, torch python.Torch) []projects.Variable {
	return slices.Concat(b.withoutGPU(torch), b.headersVariable(m, torch), b.ChoiceVariables(m))
}

// withoutGPU returns the variables without which a build that sees no GPU may never call nvcc.
func (b *Build) withoutGPU(torch python.Torch) []projects.Variable {
	if _, err := host.GPUs(); err == nil && !host.HidesEveryGPU() {
		return nil
	}
	var needed Environment
	if os.Getenv(forceCUDA) == "" {
		needed.set(forceCUDA, "1")
	}
	if os.Getenv(projects.TorchList) == "" {
		lists, exports := b.lists(torch, projects.Seen{}).Export()
		torchList, _ := list.Find(lists, func(v projects.Variable) bool { return v.Name == projects.TorchList })
		exports = list.Filter(exports, func(e rewrite.Export) bool { return e.Variable == projects.TorchList })
		needed.set(projects.TorchList, torchList.Value)
		needed.set(record.ExportsVariable, exports.String())
	}
	return needed.Variables
}

// checkTorchList warns of values in the user's own list that would stop every build of a PyTorch extension.
func (b *Build) checkTorchList(torch python.Torch) []fix.Problem {
	refused, rest := b.lists(torch, projects.Seen{}).RefusedByTorch()
	if len(refused) == 0 || b.Policy.Prune {
		return nil
	}
	return []fix.Problem{{
		Text: fmt.Sprintf(`%s holds %s, which PyTorch %s refuses with "Unknown CUDA arch"`,
			projects.TorchList, text.Printable(strings.Join(refused, ", ")), torch.Version),
		Fix: fix.Fix{
			Advice:  "take that out, and name it among the targets, which the shim adds",
			Command: fix.Shell(posix.set(projects.TorchList, rest)),
		},
	}}
}

// MirrorWarnings says what is wrong with the path that the user chose for a mirror.
func MirrorWarnings(m mirror.Mirror) []fix.Problem {
	if !mirror.HoldsWordArch(string(m)) {
		return nil
	}
	return []fix.Problem{{
		Text: fmt.Sprintf("PyTorch ignores %s if a flag holds the word \"arch\", as -I%s/include would",
			projects.TorchList, text.Printable(string(m))),
		Fix: fix.Advise("give --dir a path without that word"),
	}}
}
