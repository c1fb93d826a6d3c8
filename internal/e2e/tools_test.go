package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"archc/internal/files"
	"archc/internal/list"
)

var (
	// basicTools are the environments that every sandbox has, and the only ones that the short tier may use.
	basicTools = []string{"DEV_TOOLS", "DEV_BUILD"}

	// toolkits are the environments that hold an nvcc, from the oldest.
	toolkits = []string{"DEV_CUDA_12_0", "DEV_TOOLS", "DEV_CUDA_13_2"}
)

// tool returns the folder of one of ./dev's environments. Unless its variable is set, it has ./dev install the
// environment, and sets the variable.
func tool(t testing.TB, variable string) string {
	t.Helper()
	if *tier == "short" && !slices.Contains(basicTools, variable) {
		t.Fatalf("this test needs %s, and the short tier may use only %v", variable, basicTools)
	}
	if folder := os.Getenv(variable); folder != "" {
		return folder
	}
	install := exec.Command(filepath.Join(checkout, "dev"), "install", variable)
	var said strings.Builder
	install.Stderr = &said
	printed, err := install.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", install, err, &said)
	}
	folder := strings.TrimSpace(string(printed))
	must(0, os.Setenv(variable, folder))
	return folder
}

// networkSettings lists the NAME=value entries by which a conda client reaches conda-forge from this machine.
func networkSettings() []string {
	isOfNetwork := regexp.MustCompile(`(?i)^(\w+_proxy|ssl_cert_\w+|\w+_ca_bundle|condarc|conda_channel_alias)=`)
	settings := list.Filter(os.Environ(), isOfNetwork.MatchString)
	if own := filepath.Join(os.Getenv("HOME"), ".condarc"); files.Exists(own) {
		settings = append([]string{"CONDARC=" + own}, settings...)
	}
	return settings
}

// toolMention matches $DEV_X, and the ${DEV_X} and $(DEV_X) of CMake and make.
var toolMention = regexp.MustCompile(`[${(](DEV_[A-Z0-9_]+)`)

// mentionedTools lists the environments that a line of shell, a file or a script uses.
func mentionedTools(content string) []string {
	variables := submatches(toolMention, content)
	if strings.Contains(content, "jetson.cmake") { // the one file in testdata/sources that mentions an environment
		variables = append(variables, "DEV_CROSS")
	}
	return variables
}

// submatches returns the first group of each match.
func submatches(pattern *regexp.Regexp, content string) []string {
	var groups []string
	for _, match := range pattern.FindAllStringSubmatch(content, -1) {
		groups = append(groups, match[1])
	}
	return groups
}

// fakeConda logs each environment that it is asked for, and fails while there is a file named "offline".
const fakeConda = `#!/bin/bash
test -e "$TOP/offline" && exit 1
test $1 = search && echo '"url": "https://forge.invalid/cuda-nvcc-tools-13.3.33-h0_0.conda"' && exit
echo "${*:9}" >>"$TOP/log"
sleep 0.2
mkdir "$5"
`

func TestDevInstallsEachEnvironmentOnce(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, "DEV_TOOLS")
	s.write("bin/micromamba", fakeConda)
	s.setenv("TOP="+s.dir, "ARCHC_DEV_DIR="+s.dir+"/cache")
	const install = "PATH=$PWD/bin:$PATH $TESTDATA/../dev install "

	s.write("offline", "")
	for _, name := range []string{"DEV_RUST", "DEV_NVCC_13_3", "DEV_NO_SUCH"} {
		if r := s.try(install + name); r.status == 0 || r.stdout != "" {
			t.Errorf("%s: %+v", name, r)
		}
	}
	s.run("rm offline")

	folders := s.run(install + "DEV_RUST & " + install + "DEV_RUST; wait")
	if folders != strings.Repeat(s.dir+"/cache/dev-rust\n", 2) {
		t.Errorf("two at once print %q", folders)
	}
	s.run(install + "DEV_NVCC_13_3; touch offline; " + install + "DEV_NVCC_13_3")
	const want = "rust=1.95\n--no-deps https://forge.invalid/cuda-nvcc-tools-13.3.33-h0_0.conda\n"
	if got := s.read("log"); got != want {
		t.Errorf("conda was asked for\n%s", got)
	}
}
