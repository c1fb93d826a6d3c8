package e2e

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// blocks returns the code blocks of a page that are in some languages.
func blocks(page, languages string) (code []string) {
	for _, m := range regexp.MustCompile("(?s)```(?:"+languages+")\n(.*?)```").FindAllStringSubmatch(page, -1) {
		code = append(code, m[1])
	}
	return code
}

// section returns the part of a page under one heading.
func section(path, title string) string {
	_, rest, _ := strings.Cut(string(must(os.ReadFile("../../"+path))), "\n## "+title+"\n")
	body, _, _ := strings.Cut(rest, "\n## ")
	return body
}

// replay types each command of a console session after a prefix, and compares what it prints. "..." stands for any lines.
func (s *sandbox) replay(prefix, session string) {
	s.t.Helper()
	for _, step := range strings.Split("\n"+strings.TrimSpace(session), "\n$ ")[1:] {
		command, shown, _ := strings.Cut(step+"\n", "\n")
		got := s.try(prefix + command)
		if !regexp.MustCompile(`\A` + strings.ReplaceAll(regexp.QuoteMeta(shown), `\.\.\.`+"\n", `(?s:.*)`) + `\z`).MatchString(got.stdout) {
			s.t.Fatalf("$ %s\n%s%s", command, got.stdout, got.stderr)
		}
	}
}

// copySample makes the README's copy of the sample project, with its policy, and returns the line that enters it.
func (s *sandbox) copySample() string {
	s.run("cp -r $TESTDATA/visionops sample; rm -rf sample/build")
	s.write("sample/archc.toml", blocks(section("README.md", "Name your GPUs"), "toml")[0])
	return "cd sample; "
}

// TestReadme follows the README from its policy to a verified build. The parts with pip are in TestTorchReadme.
func TestReadme(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, "DEV_TOOLS")
	enter := s.copySample()
	s.run(enter + blocks(section("README.md", "Build with CMake"), "sh")[0])
	s.replay(enter, blocks(section("README.md", "Verify"), "console")[0])
	s.run(enter + `sed -i 's/"h100"/&, "v100"/' archc.toml; cmake --build out; archc verify --target t4,h100,v100 out/libvisionops.so`)
	s.replay(enter, blocks(section("docs/shim.md", "See what it does"), "console")[0])
}

func TestManualOnEditing(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, "DEV_TOOLS")
	s.run("nvcc -shared -Xcompiler -fPIC $TESTDATA/edit/first.cu -o libops.so" + gencodes("90") + " -gencode arch=compute_75,code=[sm_75,compute_75]")
	s.replay("", blocks(string(must(os.ReadFile("../../docs/editing.md"))), "console")[0])
}

var withoutPunctuation = strings.NewReplacer("'", "", ".", "", "`", "") // as in a heading's anchor

// runByOtherTests are the pages whose commands need more than a small project.
var runByOtherTests = []string{"README.md", "recipes.md", "cluster.md"}

// pythonProject makes a project for pip, and an environment to install it in.
const pythonProject = `cp $TESTDATA/sources/pyproject/setup.py $TESTDATA/sources/k.cu .
	python -m venv --system-site-packages .venv; PATH=$PWD/.venv/bin:$PATH; export PIP_NO_INDEX=1`

// TestManual runs the other pages' code blocks, and checks every command, flag and link that any page mentions.
func TestManual(t *testing.T) {
	t.Parallel()
	mention, link := regexp.MustCompile("`archc ([a-z]+)([^`]*)`"), regexp.MustCompile(`\]\(([\w./]+\.md)?(?:#([\w-]+))?\)`)
	for _, path := range append(must(filepath.Glob("../../docs/*.md")), "../../README.md", "../../CONTRIBUTING.md") {
		page, s := string(must(os.ReadFile(path))), newSandbox(t, "DEV_TOOLS")
		if !slices.Contains(runByOtherTests, filepath.Base(path)) {
			commands := strings.Join(blocks(page, "sh"), "")
			if strings.Contains(commands, "pip install") {
				commands = pythonProject + " ARCHC_TARGETS=h100\n" + commands
			}
			s.run(commands)
		}
		for _, policy := range blocks(page, "toml") {
			s.write("example.toml", policy)
			s.run("archc config --policy example.toml")
		}
		for _, m := range mention.FindAllStringSubmatch(page, -1) {
			help := s.try("archc help " + m[1]).stdout
			if !strings.Contains(help, "archc "+m[1]) {
				t.Errorf("%s: %s: there is no such command", path, m[0])
			}
			own, _, _ := strings.Cut(m[2], " -- ")
			for _, flag := range regexp.MustCompile(`--[a-z-]+`).FindAllString(own, -1) {
				if !slices.Contains(strings.Fields(help), flag) {
					t.Errorf("%s: %s: there is no flag %s", path, m[0], flag)
				}
			}
		}
		for _, m := range link.FindAllStringSubmatch(page, -1) {
			linked, err := os.ReadFile(filepath.Join(filepath.Dir(path), cmp.Or(m[1], filepath.Base(path))))
			heading := "# " + strings.ReplaceAll(m[2], "-", " ") + "\n"
			if err != nil || m[2] != "" && !strings.Contains(withoutPunctuation.Replace(strings.ToLower(string(linked))), heading) {
				t.Errorf("%s: the link %s leads nowhere: %v", path, m[0], err)
			}
		}
	}
}

// TestRecipes runs the code blocks of the manual's recipes as they are written.
func TestRecipes(t *testing.T) {
	t.Parallel()
	const cmakeProject = `cp $TESTDATA/sources/k.cu $TESTDATA/sources/jetson.cmake .
		printf 'cmake_minimum_required(VERSION 3.20)\nproject(k CUDA)\nadd_library(k %s k.cu)' $KIND >CMakeLists.txt`
	projects := map[string]string{
		"Make":      `printf 'k.o:\n\t%s -c %s' $DEV_TOOLS/bin/nvcc $TESTDATA/sources/k.cu >Makefile`,
		"llama.cpp": "KIND=SHARED; " + cmakeProject,
		"cargo": `PATH=$PATH:$DEV_RUST/bin; cargo init -q --vcs none --name k; cp $TESTDATA/sources/k.cu .
			echo 'fn main() { std::process::Command::new("sh").args(["-c", "nvcc -ptx k.cu -arch=sm_$CUDA_COMPUTE_CAP -odir $OUT_DIR"]).status().unwrap(); }' >build.rs`,
		"A smaller Docker image": pythonProject + "; archc run --target t4,h100 -- pip wheel --no-build-isolation -w wheels . >&2",
		"pip":                    pythonProject, "A Dockerfile": pythonProject, "Release wheels in CI": pythonProject,
		"CMake": "KIND=SHARED; " + cmakeProject, "A Jetson cross build": "KIND=STATIC; " + cmakeProject,
	}
	asShell := strings.NewReplacer("COPY ", ": ", "RUN ", "", "ENV ", "export ", "/opt/", "$PWD/opt/")
	for _, recipe := range strings.Split(string(must(os.ReadFile("../../docs/recipes.md"))), "\n## ")[1:] {
		title, _, _ := strings.Cut(recipe, "\n")
		code, project := blocks(recipe, "sh|dockerfile"), projects[title]
		if delete(projects, title); code == nil {
			continue
		}
		t.Run(title, func(t *testing.T) {
			t.Parallel()
			if out := newSandbox(t, "DEV_TOOLS").run(project + "\n" + asShell.Replace(code[0])); !strings.Contains(out, "ok: 1 file with device code") {
				t.Error(out)
			}
		})
	}
	if len(projects) > 0 {
		t.Errorf("recipes are missing: %v", projects)
	}
}
