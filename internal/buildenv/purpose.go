package buildenv

import (
	"slices"
	"strings"

	"archc/archdb"
	"archc/internal/files"
	"archc/internal/list"
	"archc/internal/python"
	"archc/internal/text"
	"archc/plugins"
)

// Purpose is what is known of a build before it starts.
type Purpose struct {
	Python   *python.Env // in which it works; may be nil
	ForTorch bool        // its result will be loaded into that Python's PyTorch
}

// PurposeOf returns the purpose of a command's steps.
func PurposeOf(steps []plugins.Step) Purpose {
	return Purpose{Python: PythonOf(steps), ForTorch: slices.ContainsFunc(steps, buildsForTorch)}
}

// AnyPurpose is that of a shell in this folder. What compiles there is taken to be for PyTorch, as a program that
// compiles while it runs mostly is, unless the folder has a project without it.
func AnyPurpose() Purpose {
	recipe := plugins.Recipe(".")
	isOtherProject := (recipe != "" || files.Exists("Makefile")) && !strings.Contains(strings.ToLower(recipe), "torch")
	return Purpose{Python: DefaultPython(), ForTorch: !isOtherProject}
}

// PythonOf returns the environment of the last step that has one, or else the usual environment.
func PythonOf(steps []plugins.Step) *python.Env {
	for _, s := range slices.Backward(steps) {
		if s.Python == "" {
			continue
		}
		if env, err := python.Find(s.Python); err == nil {
			return env
		}
	}
	return DefaultPython()
}

var usesTorch = text.Pattern(`cpp_extension|(import|from) torch\b|find_package\(\s*Torch`)

// buildsForTorch errs on the side of no: a project without PyTorch may use any toolkit, and the gate finds
// a clash afterwards.
func buildsForTorch(s plugins.Step) bool {
	if s.Makes == plugins.Nothing || s.MayBeIdle {
		return false
	}
	recipes := strings.Join(append(list.Map(s.Local, plugins.Recipe), s.Args...), "\n")
	isFetched := !slices.ContainsFunc(s.Local, files.IsDir) && len(s.Named) > 0
	isKnownExtension := isFetched && !s.Isolated && slices.ContainsFunc(s.Named, archdb.NeedsCUDA)
	return isKnownExtension || usesTorch().MatchString(recipes)
}
