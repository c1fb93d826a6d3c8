package e2e

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// readPage returns a page by its path from the repository's root.
func readPage(path string) string {
	return string(must(os.ReadFile("../../" + path)))
}

// section returns the part of a page under one heading.
func section(path, title string) string {
	_, rest, _ := strings.Cut(readPage(path), "\n## "+title+"\n")
	body, _, _ := strings.Cut(rest, "\n## ")
	return body
}

// blocks returns the code blocks of a page that are in some languages, such as "sh|console".
func blocks(page, languages string) (code []string) {
	for _, m := range regexp.MustCompile("(?s)```(?:"+languages+")\n(.*?)```").FindAllStringSubmatch(page, -1) {
		code = append(code, m[1])
	}
	return code
}

// shownCommand is a command of a console block, with what the block shows of its result.
type shownCommand struct {
	line, output string
	status       int
}

var endsInNotOK = regexp.MustCompile(`(?m)^not ok.*\n\z`)

// shownCommands reads a console block. A command's exit status is what an `echo $?` after it shows.
// Without that, the status is 1 if the output ends in "not ok", and 0 otherwise.
func shownCommands(session string) (commands []shownCommand) {
	for _, step := range strings.Split("\n"+strings.TrimSpace(session), "\n$ ")[1:] {
		line, output, _ := strings.Cut(step+"\n", "\n")
		switch {
		case line == "echo $?":
			commands[len(commands)-1].status = must(strconv.Atoi(strings.TrimSpace(output)))
		case endsInNotOK.MatchString(output):
			commands = append(commands, shownCommand{line: line, output: output, status: 1})
		default:
			commands = append(commands, shownCommand{line: line, output: output})
		}
	}
	return commands
}

var fileSize = regexp.MustCompile(` +[\d.]+ [kM]?B\b`)

// shows reports whether the manual shows this output. A "..." at the end of a line stands for any text.
// Sizes are not compared, because they change with the host compiler.
func (c shownCommand) shows(output string) bool {
	pattern := regexp.QuoteMeta(fileSize.ReplaceAllString(c.output, " SIZE"))
	pattern = strings.ReplaceAll(pattern, `\.\.\.`+"\n", `(?s:.*)`)
	return regexp.MustCompile(`\A` + pattern + `\z`).MatchString(fileSize.ReplaceAllString(output, " SIZE"))
}

// replay types each command of a console block after a prefix, and compares its output and its exit status.
func (s *sandbox) replay(prefix, session string) {
	s.t.Helper()
	for _, command := range shownCommands(session) {
		got := s.try(prefix + command.line)
		if got.status != command.status || !command.shows(got.stdout) {
			s.t.Fatalf("$ %s\n%s%sexit status %d, but the manual shows status %d and:\n%s",
				command.line, got.stdout, got.stderr, got.status, command.status, command.output)
		}
	}
}

// copySample copies the sample project that the README builds, and returns the line that enters it.
func (s *sandbox) copySample() string {
	s.run("cp -r $TESTDATA/visionops sample; rm -rf sample/build")
	return "cd sample; "
}

// These shell lines make what the manual's examples work on.
const (
	enterVenv = `PATH=$PWD/.venv/bin:$PATH; export PIP_NO_INDEX=1`

	// pythonProject makes a project for pip, and an environment to install it in.
	pythonProject = `cp $TESTDATA/sources/pyproject/setup.py $TESTDATA/sources/k.cu .
		python -m venv --system-site-packages .venv; ` + enterVenv

	cmakeProject = `cp $TESTDATA/sources/k.cu $TESTDATA/sources/jetson.cmake .
		printf 'cmake_minimum_required(VERSION 3.20)\nproject(ops CUDA)\n' >CMakeLists.txt
		echo "add_library(ops $KIND k.cu)" >>CMakeLists.txt`

	makeProject = `printf 'k.o:\n\t%s -c %s' $DEV_TOOLS/bin/nvcc $TESTDATA/sources/k.cu >Makefile`

	oldProject = `echo '__global__ void k(float *x) { *x = FLT_MAX; }' >old.cu`

	cargoProject = `cargo init -q --vcs none --name k; cp $TESTDATA/sources/k.cu .
		echo 'fn main() {
			let nvcc = "nvcc -ptx k.cu -arch=sm_$CUDA_COMPUTE_CAP -odir $OUT_DIR";
			std::process::Command::new("sh").args(["-c", nvcc]).status().unwrap();
		}' >build.rs`

	manualsLibrary = `nvcc -shared -Xcompiler -fPIC $TESTDATA/sources/k.cu -o libops.so \
		-gencode arch=compute_75,code=[sm_75,compute_75] -gencode arch=compute_90,code=sm_90`
)

var dockerfileAsShell = strings.NewReplacer("COPY ", ": ", "RUN ", "", "ENV ", "export ", "/opt/", "$PWD/opt/")

// follow does what a section of the manual shows, block by block, with a prefix before each command.
// A toml block becomes archc.toml, and a text block report.txt.
func (s *sandbox) follow(prefix, text string) {
	s.t.Helper()
	found := regexp.MustCompile("(?s)```(\\w+)\n(.*?)```").FindAllStringSubmatch(text, -1)
	if len(found) == 0 {
		s.t.Fatal("the section is missing, or has no example")
	}
	for _, block := range found {
		switch language, code := block[1], block[2]; language {
		case "console":
			s.replay(prefix, code)
		case "toml":
			s.write("archc.toml", code)
		case "text":
			s.write("report.txt", code)
		default:
			if out := s.run(prefix + dockerfileAsShell.Replace(code)); !strings.Contains(out, "\nok: 1 file") {
				s.t.Errorf("%s\n%s", code, out)
			}
		}
	}
}

// TestReadme checks a library as the README and the page on checking do. TestTorchReadme has the parts with pip.
func TestReadme(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, "DEV_TOOLS")
	s.run(manualsLibrary + "; mkdir old; cp libops.so old; archc slim --target h100 --ptx none libops.so -o new/")
	s.follow("", section("README.md", "Check a file"))
	for _, title := range []string{
		"Check a file", "Read the answer", "Check for a driver", "See what a file holds", "Compare two releases",
		"See what each kernel costs",
	} {
		s.follow("", section("docs/checking.md", title))
	}
}

// TestManualOnCI runs the step of the manual's job that calls archc.
func TestManualOnCI(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, "DEV_TOOLS")
	s.run(pythonProject + "; archc run --target t4 -- pip wheel --no-build-isolation -w dist .")
	job := blocks(section("docs/checking.md", "Check a release in CI"), "yaml")[0]
	step := regexp.MustCompile(`run: (archc .*)`).FindStringSubmatch(job)[1]
	if r := s.try("GITHUB_STEP_SUMMARY=summary.md; " + step); r.status != 1 {
		t.Errorf("the wheel has no SASS for an H100, but: %+v", r)
	}
	summary, cases := s.read("summary.md"), s.read("verdicts.xml")
	if !strings.Contains(summary, "| ✅ native | ❌ fail |") || !strings.Contains(cases, `tests="2" failures="1"`) {
		t.Errorf("%s\n%s", summary, cases)
	}
}

func TestManualOnEditing(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, "DEV_TOOLS")
	s.run(manualsLibrary)
	s.follow("", section("docs/fixing.md", "Repair a file"))
	s.follow("", section("docs/fixing.md", "Slim a file"))
}

// TestManualOnErrors runs why and doctor as the manual does. The machine for doctor has a T4 that is simulated.
func TestManualOnErrors(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, "DEV_TOOLS")
	s.follow("", section("docs/fixing.md", "Explain an error"))
	s.follow("", section("docs/fixing.md", "Explain somebody else's error"))

	s.run(pythonProject + `; mkdir -p src/ops; mv setup.py k.cu src/ops
		FORCE_CUDA=1 pip install --no-build-isolation src/ops; rm -r src/ops/build`)
	enter := enterVenv + "; unset CUDA_VISIBLE_DEVICES; PATH=" + s.showGPU("Tesla T4, 575.57.08, 7.5") + ":$PATH; "
	s.follow(enter, strings.ReplaceAll(section("docs/fixing.md", "Check a machine"), " /src/", " "+s.dir+"/src/"))
}

// TestRecipes follows each of the manual's builds in a small project of its kind.
func TestRecipes(t *testing.T) {
	t.Parallel()
	const (
		building   = "docs/building.md"
		inVenv     = enterVenv + "; "
		withTarget = "export ARCHC_TARGETS=h100; "
		withWheel  = pythonProject + "; archc run --target t4,h100 -- pip wheel --no-build-isolation -w wheels ."
	)
	for title, recipe := range map[string]struct{ page, project, prefix string }{
		"pip":                  {page: building, project: pythonProject, prefix: inVenv},
		"CMake":                {page: building, project: "KIND=SHARED; " + cmakeProject},
		"Make":                 {page: building, project: makeProject},
		"llama.cpp":            {page: building, project: "KIND=SHARED; " + cmakeProject},
		"cargo":                {page: building, project: cargoProject, prefix: "PATH=$PATH:$DEV_RUST/bin; "},
		"A Dockerfile":         {page: building, project: pythonProject, prefix: inVenv},
		"Release wheels in CI": {page: building, project: pythonProject, prefix: inVenv},
		"A Jetson cross build": {page: building, project: "KIND=STATIC; " + cmakeProject},
		"Save your targets":    {page: building},
		"Leave a source out":   {page: building, project: "cp $TESTDATA/sources/half.cu .", prefix: "exec 2>&1; "},
		"See what gets built":  {page: building, project: "cp $TESTDATA/sources/k.cu nms.cu"},
		"Cures":                {page: "docs/compilers.md", project: oldProject},
		"Slim a Docker image":  {page: "docs/fixing.md", project: withWheel, prefix: inVenv},
		"Spend less CPU time":  {page: "docs/faster.md", project: pythonProject, prefix: inVenv + withTarget},
	} {
		t.Run(title, func(t *testing.T) {
			t.Parallel()
			s := newSandbox(t, "DEV_TOOLS")
			s.run(recipe.prefix + recipe.project)
			s.follow(recipe.prefix, section(recipe.page, title))
		})
	}
}

// TestManual checks every policy, command, flag and link that any page mentions.
func TestManual(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, "DEV_TOOLS")
	for _, pattern := range []string{"*.md", "docs/*.md", "docs/contributing/*.md"} {
		for _, path := range must(filepath.Glob("../../" + pattern)) {
			page := string(must(os.ReadFile(path)))
			for _, policy := range blocks(page, "toml") {
				s.write("example.toml", policy)
				s.run("archc config --policy example.toml")
			}
			s.checkMentions(path, page)
			checkLinks(t, path, page)
		}
	}
}

var (
	mentionedCommand = regexp.MustCompile("`archc ([a-z-]+)([^`]*)`")
	mentionedFlag    = regexp.MustCompile(`--[a-z-]+`)
)

// checkMentions checks that each `archc COMMAND --FLAG` in a page's text exists.
func (s *sandbox) checkMentions(path, page string) {
	s.t.Helper()
	for _, m := range mentionedCommand.FindAllStringSubmatch(page, -1) {
		mention, command := m[0], m[1]
		help := s.try("archc help " + command).stdout
		if !strings.Contains(help, "archc "+command) {
			s.t.Errorf("%s: %s: there is no such command", path, mention)
		}
		ownArguments, _, _ := strings.Cut(m[2], " -- ")
		for _, flag := range mentionedFlag.FindAllString(ownArguments, -1) {
			if !slices.Contains(strings.Fields(help), flag) {
				s.t.Errorf("%s: %s: there is no flag %s", path, mention, flag)
			}
		}
	}
}

var (
	localLink   = regexp.MustCompile(`\]\(([\w./-]*)(?:#([\w-]+))?\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchor = regexp.MustCompile(`[^\w -]`)
)

// checkLinks checks that each link within the repository leads to a file, and to a heading if it names one.
func checkLinks(t *testing.T, path, page string) {
	t.Helper()
	for _, m := range localLink.FindAllStringSubmatch(page, -1) {
		file, anchor := cmp.Or(m[1], filepath.Base(path)), m[2]
		linked, err := os.ReadFile(filepath.Join(filepath.Dir(path), file))
		switch {
		case err != nil:
			t.Errorf("%s: %v", path, err)
		case anchor != "" && !slices.Contains(anchors(string(linked)), anchor):
			t.Errorf("%s: %s has no heading #%s", path, file, anchor)
		}
	}
}

// anchors returns the names by which links lead to a page's headings.
func anchors(page string) (names []string) {
	for _, m := range heading.FindAllStringSubmatch(page, -1) {
		words := notInAnchor.ReplaceAllString(strings.ToLower(m[1]), "")
		names = append(names, strings.ReplaceAll(words, " ", "-"))
	}
	return names
}
