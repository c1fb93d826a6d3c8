package e2e

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"archc/internal/text"
	"archc/internal/verify"
)

// These tests run the real program against the real tools, which ./dev installs and names in DEV_* variables.

var (
	binDir   string // holds archc, and an nvidia-smi that sees no GPU
	testdata string
)

func TestMain(m *testing.M) {
	if os.Getenv("DEV_TOOLS") == "" {
		// Of a package that passes, `go test ./...` shows one line. With no test selected, that says "no tests to run".
		fmt.Println("These tests need nvcc and other tools. ./dev test installs those and runs them.")
		flag.Parse()
		must(0, errors.Join(flag.Set("test.run", "^$"), flag.Set("test.bench", "")))
		m.Run()
		return
	}
	var err error
	testdata, _ = filepath.Abs("../../testdata")
	if binDir, err = os.MkdirTemp("", "archc-test-"); err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(binDir) }()
	if out, err := exec.Command("go", "build", "-o", binDir, "../../cmd/archc").CombinedOutput(); err != nil {
		panic(string(out))
	}
	if err := errors.Join(os.Chmod(binDir, 0o755), os.WriteFile(filepath.Join(binDir, "nvidia-smi"), []byte("#!/bin/sh\nexit 9\n"), 0o755)); err != nil {
		panic(err)
	}
	m.Run()
}

// tool returns the folder of one of ./dev's environments.
func tool(t testing.TB, variable string) string {
	t.Helper()
	if _, err := os.Stat(os.Getenv(variable)); err != nil {
		t.Fatalf("%s is not installed; run this through ./dev: %v", variable, err)
	}
	return os.Getenv(variable)
}

// toolkits are the variables of the environments that hold an nvcc.
var toolkits = []string{"DEV_CUDA_12_0", "DEV_TOOLS", "DEV_CUDA_13_2"}

// environment is a machine with the toolkit at prefix, no GPU, no policy and an empty home under dir.
func environment(t testing.TB, dir, prefix string) []string {
	t.Helper()
	path := []string{binDir, prefix + "/bin", tool(t, "DEV_TOOLS") + "/bin", tool(t, "DEV_BUILD") + "/bin", "/usr/bin", "/bin"}
	env := []string{"PATH=" + strings.Join(path, ":"), "HOME=" + dir + "/.home", "TMPDIR=" + dir + "/.tmp", "CUDA_VISIBLE_DEVICES=", "TESTDATA=" + testdata}
	for _, entry := range os.Environ() {
		if strings.HasPrefix(entry, "DEV_") {
			env = append(env, entry)
		}
	}
	if err := errors.Join(os.MkdirAll(dir+"/.home", 0o755), os.MkdirAll(dir+"/.tmp", 0o755)); err != nil {
		t.Fatal(err)
	}
	return env
}

// sandbox is a folder and an environment in which to run shell lines.
type sandbox struct {
	t   testing.TB
	dir string
	env []string
}

func newSandbox(t testing.TB, toolkit string) *sandbox {
	t.Helper()
	dir := t.TempDir()
	return &sandbox{t, dir, environment(t, dir, tool(t, toolkit))}
}

func (s *sandbox) write(name, content string) {
	s.t.Helper()
	path := filepath.Join(s.dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o755)); err != nil {
		s.t.Fatal(err)
	}
}

// showGPU writes an nvidia-smi that answers a query with a line, and returns its folder.
func (s *sandbox) showGPU(line string) string {
	s.write(".gpu/nvidia-smi", "#!/bin/sh\ntest $# -gt 0 && echo "+text.Quote(line)+"\n")
	return filepath.Join(s.dir, ".gpu")
}

func (s *sandbox) read(name string) string {
	s.t.Helper()
	data, err := os.ReadFile(filepath.Join(s.dir, name))
	if err != nil {
		s.t.Fatal(err)
	}
	return string(data)
}

func (s *sandbox) command(line string) *exec.Cmd {
	cmd := exec.Command("/bin/bash", "-euo", "pipefail", "-c", line)
	cmd.Dir, cmd.Env = s.dir, s.env
	return cmd
}

type result struct {
	stdout, stderr string
	status         int
}

func (s *sandbox) try(line string) result {
	s.t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := s.command(line)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil && cmd.ProcessState == nil {
		s.t.Fatal(err)
	}
	return result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

func (s *sandbox) run(line string) string {
	s.t.Helper()
	r := s.try(line)
	if r.status != 0 {
		s.t.Fatalf("%s\nexit status %d\n%s%s", line, r.status, r.stdout, r.stderr)
	}
	return r.stdout
}

func decode[T any](t testing.TB, data string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(data), &value); err != nil {
		t.Fatalf("%v in %s", err, data)
	}
	return value
}

// verdicts runs verify, and returns "path verdict..." for each file, with the exit status.
func (s *sandbox) verdicts(args string) ([]string, int) {
	s.t.Helper()
	r := s.try("archc verify --json " + args)
	var rows []string
	for _, f := range decode[verify.Verdicts](s.t, r.stdout+r.stderr).Files {
		row := f.Path
		for _, v := range f.Targets {
			row += " " + strings.TrimSuffix(string(v.Verdict)+":"+string(v.Reason), ":")
		}
		rows = append(rows, row)
	}
	return rows, r.status
}

var (
	dumpedImage = regexp.MustCompile(`Fatbin (elf|ptx|nvvm) code:\n=+\narch = sm_(\w+)`)
	listedImage = regexp.MustCompile(`(ELF|PTX) file +\d+: .*\.sm_(\w+)\.\w+\n`)
)

// witness lists the images in a file as cuobjdump sees them. Each version dumps only what its toolkit builds;
// its bare list takes any architecture, but shows neither LTO nor "f".
func witness(t testing.TB, path string) []string {
	t.Helper()
	for _, attempt := range []struct {
		toolkit string
		flags   []string
		image   *regexp.Regexp
	}{{"DEV_TOOLS", nil, dumpedImage}, {"DEV_CUDA_13_2", nil, dumpedImage}, {"DEV_TOOLS", []string{"-lelf", "-lptx"}, listedImage}} {
		out, err := exec.Command(tool(t, attempt.toolkit)+"/bin/cuobjdump", append(attempt.flags, "-all", path)...).Output()
		if err != nil {
			continue
		}
		var images []string
		for _, m := range attempt.image.FindAllStringSubmatch(string(out), -1) {
			images = append(images, imagePrefixes[strings.ToLower(m[1])]+m[2])
		}
		return images
	}
	t.Fatalf("cuobjdump cannot read %s", path)
	return nil
}

var imagePrefixes = map[string]string{"elf": "sm_", "ptx": "compute_", "nvvm": "lto_"}
