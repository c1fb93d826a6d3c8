package compiler

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"archc/archdb"
	"archc/internal/fatbin"
	"archc/internal/files"
	"archc/internal/list"
	"archc/internal/record"
	"archc/internal/text"
	"archc/testdata/fixture"
)

// sandbox is a project, and a machine with the made-up toolkit.
type sandbox struct {
	t       *testing.T
	machine string // holds the toolkit, the cache, the temporary folder, the log and the journal
	dir     string // the project
	env     []string
	stdin   string
}

// newSandbox makes a project for a T4, with no PTX fallback. The settings are variables, without their ARCHC_.
func newSandbox(t *testing.T, project fixture.Files, settings ...string) *sandbox {
	s := &sandbox{t: t, machine: files.Real(t.TempDir()), dir: files.Real(t.TempDir())}
	fixture.Files{"archc.toml": ""}.Write(t, s.dir) // so that no policy above the project counts
	project.Write(t, s.dir)
	fixture.Files{"tmp/.keep": "", "bin/.keep": ""}.Write(t, s.machine)
	self, err := os.Executable()
	fixture.Check(t, err)
	fixture.Check(t, makeToolkit(s.own("bin")))
	s.env = []string{
		"FAKE_PROGRAM=" + self, roleVariable + "=shim", callsVariable + "=" + s.own("calls"),
		"PATH=" + s.own("bin") + ":/usr/bin:/bin", "HOME=" + s.machine, "TMPDIR=" + s.own("tmp"),
		"GOCOVERDIR=" + os.Getenv("GOCOVERDIR"), "CUDA_VISIBLE_DEVICES=",
	}
	s.set("LOG="+s.own("log"), "JOURNAL="+s.own("journal"), "TARGETS=t4", "PTX=none", "JOBS=1")
	s.set(settings...)
	return s
}

func (s *sandbox) set(settings ...string) {
	for _, setting := range settings {
		s.env = append(s.env, "ARCHC_"+setting)
	}
}

func (s *sandbox) own(name string) string  { return filepath.Join(s.machine, name) }
func (s *sandbox) path(name string) string { return filepath.Join(s.dir, name) }

// ran is all that one call of the shim has shown.
type ran struct {
	*sandbox
	status int
	said   string
	routes string   // the reasons in the log
	calls  []string // the arguments of each call of nvcc
	events []record.Event
}

// command prepares a call of the shim, with empty logs.
func (s *sandbox) command(line string) *exec.Cmd {
	fixture.Files{"log": "", "journal": "", "calls": ""}.Write(s.t, s.machine)
	self, _ := os.Executable()
	cmd := exec.Command(self, strings.Fields(line)...)
	cmd.Dir, cmd.Env, cmd.Stdin = s.dir, s.env, strings.NewReader(s.stdin)
	return cmd
}

func (s *sandbox) nvcc(line string) ran {
	s.t.Helper()
	return s.run(s.command(line))
}

func (s *sandbox) run(cmd *exec.Cmd) ran {
	s.t.Helper()
	said, _ := cmd.CombinedOutput()
	r := ran{sandbox: s, status: cmd.ProcessState.ExitCode(), said: string(said)}
	if fields := strings.Split(read(s.own("log")), "\t"); len(fields) == 6 {
		r.routes = fields[2]
	}
	r.calls = strings.FieldsFunc(read(s.own("calls")), func(c rune) bool { return c == '\n' })
	r.events = record.Journal(s.own("journal"))
	s.wantNoScratch()
	return r
}

func (s *sandbox) wantNoScratch() {
	s.t.Helper()
	if left, _ := filepath.Glob(s.own("tmp/[^.]*")); len(left) > 0 {
		s.t.Errorf("temporary files are left: %v", left)
	}
}

// want checks the status and the routes, and that the output has each of some texts once. With no texts, the shim has
// to be silent.
func (r ran) want(status int, routes string, texts ...string) ran {
	r.t.Helper()
	isSaidOnce := func(words string) bool { return strings.Count(r.said, words) == 1 }
	isTooLoud := len(texts) == 0 && r.said != ""
	if r.status != status || r.routes != routes || !list.Every(texts, isSaidOnce) || isTooLoud {
		r.t.Errorf("got status %d by %q, want %d by %q with %q; it said:\n%s\nnvcc's calls:\n%s",
			r.status, r.routes, status, routes, texts, r.said, strings.Join(r.calls, "\n"))
	}
	return r
}

// wantImages checks the images in a file. An empty list means that there must be no file.
func (r ran) wantImages(name, want string) ran {
	r.t.Helper()
	var codes []archdb.Code
	eachFile(r.path(name), func(_ []string, f *fatbin.File) {
		for _, c := range f.Containers {
			codes = append(codes, c.Codes()...)
		}
	})
	if got := text.List(archdb.SortedCodes(codes)); got != want || files.Exists(r.path(name)) != (want != "") {
		r.t.Errorf("%s has %q, want %q", name, got, want)
	}
	return r
}

// wantKernelIn checks which of a file's images have the kernel.
func (r ran) wantKernelIn(name, want string) ran {
	r.t.Helper()
	var codes []archdb.Code
	eachFile(r.path(name), func(_ []string, f *fatbin.File) {
		for _, image := range f.Containers[0].Images {
			if contents, err := image.Contents(); err == nil && len(contents.Kernels) > 0 {
				codes = append(codes, image.Code)
			}
		}
	})
	fixture.WantEqual(r.t, "the images of "+name+" with the kernel", text.List(archdb.SortedCodes(codes)), want)
	return r
}

// event returns the one event that the call has told.
func (r ran) event() record.Event {
	r.t.Helper()
	if len(r.events) != 1 {
		r.t.Fatalf("the journal has %+v", r.events)
	}
	return r.events[0]
}

func (r ran) lastCall() string { return r.calls[len(r.calls)-1] }
