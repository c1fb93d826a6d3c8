package plugins

import (
	"cmp"
	"path/filepath"
	"slices"

	"archc/internal/list"
)

// pythonValued are the options of pip, uv and `python -m build` whose value is neither a verb nor a requirement.
// It only sharpens causes and fixes. The outputs are found without it, as it will always lack some.
var pythonValued = []string{
	"-r", "--requirement", "--requirements", "-c", "--constraint", "-t", "--target", "--prefix", "--root", "-w",
	"--wheel-dir", "-d", "--dest", "-i", "--index-url", "--extra-index-url", "--index", "-f", "--find-links", "-C",
	"--config-settings", "--config-setting", "--no-binary", "--only-binary", "-p", "--python", "--cache-dir", "--log",
	"--src", "--upgrade-strategy", "--progress-bar", "--root-user-action", "--trusted-host", "--reinstall-package",
	"--no-build-isolation-package", "--link-mode", "--group", "--extra", "-o", "--outdir", "--out-dir", "--directory",
	"--project", "--platform", "--python-version", "--timeout", "--retries", "--default-timeout", "--proxy", "--cert",
	"--client-cert", "--exists-action", "--use-feature", "--use-deprecated", "--keyring-provider", "--color",
	"--config-file",
}

// reinstallFlags make pip and uv install one distribution again.
var reinstallFlags = []string{"--force-reinstall", "--no-deps"}

// idleInPip are the verbs of pip and `uv pip` that make nothing.
var idleInPip = []string{
	"uninstall", "list", "show", "freeze", "check", "config", "cache", "index", "inspect", "hash", "help", "debug",
	"search", "completion", "compile", "tree", "lock",
}

// installerStep reads the arguments of pip or `uv pip`.
func installerStep(tool string, c command) Step {
	s := Step{
		Tool:      tool,
		Python:    c.option("--python", "-p"),
		Isolated:  !c.has("--no-build-isolation"),
		Reinstall: reinstallFlags,

		SeesInstalled: "PIP_NO_BUILD_ISOLATION=0", // pip takes the value as that of the setting "build isolation"
	}
	verb, c := c.verbAmong(slices.Concat([]string{"install", "sync", "wheel", "download"}, idleInPip), pythonValued)
	if verb == "" || slices.Contains(idleInPip, verb) {
		s.Makes = Nothing
		return s
	}
	switch verb {
	case "install", "sync":
		s.Makes = Installs
		if site := c.option("--target", "-t"); site != "" {
			s.Site = c.abs(site)
		} else if prefix := c.option("--prefix", "--root"); prefix != "" {
			s.writesInto(c.abs(prefix))
		}
	case "wheel", "download":
		s.writesInto(c.abs(c.option("-w", "--wheel-dir", "-d", "--dest")))
	default:
		return s
	}
	for _, requirement := range requirementsOf(verb, c) {
		s.addRequirement(c, requirement)
	}
	return s
}

// wheelBuildStep reads the arguments of `python -m build` or `uv build`.
func wheelBuildStep(tool string, c command) Step {
	// Here -w is short for --wheel, where pip's takes a folder.
	valued := list.Filter(pythonValued, func(option string) bool { return option != "-w" })
	source := c.abs(list.FirstOr(c.operands(valued...), "."))
	s := Step{Tool: tool, Isolated: !c.has("--no-isolation", "-n", "--no-build-isolation")}
	s.writesInto(c.abs(cmp.Or(c.option("-o", "--outdir", "--out-dir"), filepath.Join(source, "dist"))))
	if c.has("--sdist", "-s") && !c.has("--wheel", "-w") {
		s.Makes = Nothing
	}
	s.addRequirement(c, source)
	return s
}
