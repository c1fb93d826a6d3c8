package e2e

import (
	"debug/buildinfo"
	"debug/elf"
	"path/filepath"
	"strings"
	"testing"

	"archc/internal/release"
)

// releaseName starts the names of a release's files.
const releaseName = "archc-" + release.Version

// dist makes a release in the sandbox.
func (s *sandbox) dist() {
	if err := goCommand("run", "./cmd/dist", s.path("dist")); err != nil {
		s.t.Fatal(err)
	}
}

func TestRelease(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, "DEV_TOOLS")
	s.dist()
	if sums := s.run("cd dist; sha256sum -c SHA256SUMS"); strings.Count(sums, ": OK") != 6 {
		t.Error(sums)
	}
	for cpu, want := range map[string]elf.Machine{"x86_64": elf.EM_X86_64, "aarch64": elf.EM_AARCH64} {
		s.run("python -m wheel unpack dist/*" + cpu + ".whl -d " + cpu) // which checks its RECORD
		scripts := filepath.Join(s.dir, cpu, releaseName, releaseName+".data/scripts")
		client := must(elf.Open(filepath.Join(scripts, release.Client)))
		if client.Machine != want {
			t.Errorf("the micromamba for %s is for %v", cpu, client.Machine)
		}
		must(0, client.Close())
		program := must(elf.Open(filepath.Join(scripts, "archc")))
		if program.Machine != want || program.Section(".interp") != nil {
			t.Errorf("the program for %s is for %v, or is not static", cpu, program.Machine)
		}
		must(0, program.Close())
	}
	s.checkNotices()
	const pipInstall = " -m pip install --no-index --find-links dist archc"
	s.checkInstalled("wheel/bin", "python -m venv wheel; wheel/bin/python"+pipInstall)
	s.checkInstalled("python-3.6/bin", "$DEV_OLD_PYTHON/bin/python"+pipInstall+" --prefix python-3.6")
	s.checkInstalled("archive", "mkdir archive; tar -xzf dist/*amd64.tar.gz -C archive --strip-components 1")
}

// checkInstalled runs a line that installs the release's archc in a folder, and builds with that archc.
func (s *sandbox) checkInstalled(folder, install string) {
	s.run(install)
	out := s.run("PATH=" + s.path(folder) + `:$PATH; command -v archc; archc version
		rm -f k.o; archc run --target t4 -- nvcc -c $TESTDATA/sources/k.cu`)
	for _, want := range []string{s.path(folder), "archc " + release.Version, "ok: 1 file with device code, for t4"} {
		if !strings.Contains(out, want) {
			s.t.Errorf("%s lacks %q:\n%s", folder, want, out)
		}
	}
}

// checkNotices holds the notices in each archive and unpacked wheel against the modules that its program names.
func (s *sandbox) checkNotices() {
	for goarch, cpu := range map[string]string{"amd64": "x86_64", "arm64": "aarch64"} {
		notices := s.run("tar -xzOf dist/*" + goarch + ".tar.gz --wildcards '*/THIRD-PARTY-NOTICES.txt'")
		inWheel := s.run("cat " + cpu + "/*/*.dist-info/licenses/*")
		if inWheel != notices || !strings.HasPrefix(notices, s.read("dist/THIRD-PARTY-NOTICES.txt")) {
			s.t.Errorf("the notices for %s differ", goarch)
		}
		wanted := []string{
			"Go's runtime", "zstd/internal/xxhash/LICENSE", "Apache License", "Permission is hereby granted",
			"mamba/LICENSE", "LIBOPENSSL_3_LICENSE",
		}
		for _, module := range must(buildinfo.ReadFile(s.path("dist/" + releaseName + "-linux-" + goarch))).Deps {
			wanted = append(wanted, "==== "+module.Path+" "+module.Version)
		}
		for _, want := range wanted {
			if !strings.Contains(notices, want) {
				s.t.Errorf("the notices lack %q", want)
			}
		}
	}
}

func TestCompletions(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, "DEV_TOOLS")
	s.run("for shell in bash zsh fish powershell; do archc completion $shell >$shell.txt; done; bash -n bash.txt")
	for typed, want := range map[string]string{
		"archc doc":                          "doctor",
		"archc doctor --target t4,jetson-na": "t4,jetson-nano",
	} {
		if got := s.run(`fish -c 'source fish.txt; complete -C "` + typed + `"'`); !strings.HasPrefix(got, want) {
			t.Errorf("%s: %q", typed, got)
		}
	}
}
