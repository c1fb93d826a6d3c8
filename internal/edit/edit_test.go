//go:build linux

package edit

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"archc/internal/fatbin"
	"archc/internal/files"
	"archc/internal/patch"
	"archc/internal/policy"
	"archc/internal/record"
	"archc/internal/ui"
	"archc/internal/verify"
	"archc/testdata/fixture"
)

var (
	fat = fixture.Shared("sm_75 sm_80 sm_90 compute_90")
	// The kernel's long name lets LZ4 shrink the images, which would else be stored as they are.
	packed = fixture.Shared("sm_80:zstd compute_80:zstd cuda=12.2 kernel=" + strings.Repeat("k", 200))
)

// slimmed is what an H100 needs of fat.
const slimmed = "[sm_90 compute_90]"

// enter makes the current folder one with some files, on a machine with no toolkit.
func enter(t *testing.T, all fixture.Files) {
	t.Helper()
	t.Chdir(t.TempDir())
	t.Setenv("PATH", "")
	t.Setenv("CUDA_HOME", "")
	all.Write(t, ".")
}

// request reads words such as "slim targets=h100 -o=out lib.so". A key without a dash is the policy's.
func request(t *testing.T, line string) Request {
	t.Helper()
	words := strings.Fields(line)
	req := Request{Command: patch.Command(words[0])}
	sources := policy.Sources{File: policy.NoFile, Flags: policy.Layer{}}
	for _, word := range words[1:] {
		switch key, value, isSetting := strings.Cut(word, "="); {
		case key == "-o":
			req.Output = value
		case key == "--record":
			req.RecordFile = value
		case key == "--dry-run":
			req.DryRun = true
		case isSetting:
			sources.Flags[policy.Key(key)] = policy.Value{Words: []string{value}}
		default:
			req.Paths = append(req.Paths, word)
		}
	}
	req.Scan = must(verify.NewRequest(must(policy.Load(sources)), req.Paths, ""))
	fixture.Check(t, req.Scan.UseRecord(req.RecordFile))
	req.Standard = verify.StandardOf(req.Scan.Policy, true)
	return req
}

// run fails unless the command's text has a line for each pattern. Runs of spaces count as one.
func run(t *testing.T, line string, patterns ...string) *Result {
	t.Helper()
	r, err := Run(t.Context(), request(t, line))
	fixture.Check(t, err)
	var out strings.Builder
	Print(ui.Printer{Out: &out}, r)
	PrintFailures(ui.Printer{Out: &out}, r)
	got := regexp.MustCompile(` +`).ReplaceAllString(out.String(), " ")
	for _, pattern := range patterns {
		if !regexp.MustCompile(`(?m)^` + pattern).MatchString(got) {
			t.Errorf("%s says nothing like %s:\n%s", line, pattern, got)
		}
	}
	if r.OK != strings.Contains(got, "\nok: ") {
		t.Errorf("%s is ok: %t, and says:\n%s", line, r.OK, got)
	}
	return r
}

func parse(contents string) *fatbin.File {
	return must(fatbin.Read(strings.NewReader(contents), int64(len(contents)), fatbin.Whole))
}

func imagesIn(path string) string { return fmt.Sprint(parse(read(path)).Containers[0].Codes()) }

func modeOf(path string) fs.FileMode { return must(os.Lstat(path)).Mode() }

// listed names all that lies under a folder, hidden files too.
func listed(dir string) string {
	var names []string
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, _ error) error {
		names = append(names, name)
		return nil
	})
	return strings.Join(names[1:], " ")
}

func want[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %.200v, want %.200v", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}

func TestSlimInPlace(t *testing.T) {
	const listing = "env/ops-1.dist-info/RECORD"
	enter(t, fixture.Files{"cache/a.so": fat, "far.so": fat, listing: lineOf("a.so", fat) + lineOf("twin.so", fat)})
	fixture.Check(t, os.Chmod("cache/a.so", 0o550), unix.Setxattr("cache/a.so", "user.origin", []byte("ci"), 0),
		os.Link("cache/a.so", "env/a.so"), os.Link("cache/a.so", "env/twin.so"),
		os.Symlink("a.so", "env/link.so"), os.Symlink("../far.so", "env/far.so"))
	before := listed(".")

	run(t, "slim targets=h100 env", `env/a.so \S+ kB \S+ kB dropped sm_75, sm_80$`,
		"refused: env/far.so: it lies outside what was named", "fix: to edit it too, name its own path", "ok: ")
	want(t, "the file", imagesIn("env/a.so"), slimmed)
	want(t, "its mode", modeOf("env/a.so"), 0o550)
	want(t, "its attribute's size", must(unix.Getxattr("env/a.so", "user.origin", nil)), len("ci"))
	want(t, "the hard link", files.IsSame("env/a.so", "env/twin.so"), true)
	want(t, "the symbolic link", must(os.Readlink("env/link.so")), "a.so")
	want(t, "what was not named", read("cache/a.so")+read("far.so"), fat+fat)
	want(t, "RECORD", read(listing), lineOf("a.so", read("env/a.so"))+lineOf("twin.so", read("env/a.so")))
	want(t, "the folder", listed("."), before)

	// A second run leaves the file, and finishes the work of a run that was killed before it renamed the listing.
	once := must(os.Stat("env/a.so"))
	fixture.Check(t, os.WriteFile(listing, []byte(lineOf("a.so", fat)), 0o644))
	run(t, "slim targets=h100 env", `env/a.so .* unchanged$`)
	want(t, "the file's identity", os.SameFile(once, must(os.Stat("env/a.so"))), true)
	want(t, "RECORD", read(listing), lineOf("a.so", read("env/a.so")))
}

func TestADryRunWritesNothingAndKnowsTheSize(t *testing.T) {
	enter(t, fixture.Files{"a.so": fat, "b.so": fat})
	dry := run(t, "slim targets=h100 --dry-run -o=out a.so b.so",
		`together \S+ kB \S+ kB$`, "ok: nothing was written; the result would run on h100$")
	run(t, "slim targets=v100 --dry-run a.so", "a.so .* unchanged; kept 1 container whole",
		"not ok: nothing was written, and the result would not pass for v100")
	want(t, "the folder", listed("."), "a.so b.so")
	want(t, "the file", read("a.so"), fat)

	r := run(t, "slim targets=h100 -o=out/ a.so")
	size := len(read("out/a.so"))
	want(t, "the size foretold", dry.Changes[0].After, int64(size))
	const format = `[{"path":"a.so","output":"out/a.so","edited":true,"size_before":%d,"size_after":%d,` +
		`"dropped":["sm_75","sm_80"]}]`
	want(t, "the JSON", string(must(json.Marshal(EditsOf(r).Edits))), fmt.Sprintf(format, len(fat), size))
}

func TestACopyOfAFolder(t *testing.T) {
	enter(t, fixture.Files{"in/lib/a.so": fat, "in/lib/libcublas.so.12": fat, "in/notes": "text", "far": "text"})
	written := time.Unix(1e9, 0)
	fixture.Check(t, os.Chmod("in/notes", 0o600), os.Chtimes("in/notes", written, written), os.Chmod("in/lib", 0o751),
		os.Link("in/notes", "in/twin"), os.Symlink("lib/a.so", "in/near"), os.Symlink("../far", "in/far"),
		os.Symlink(files.Real("in/notes"), "in/absolute"))

	run(t, "slim targets=h100 -o=deep/out in", "refused: in/lib/libcublas.so.12: it is one of NVIDIA's closed")
	want(t, "the copy", listed("deep/out"), listed("in"))
	want(t, "what lies beside it", len(must(os.ReadDir("deep"))), 1)
	want(t, "the edited file", imagesIn("deep/out/lib/a.so"), slimmed)
	want(t, "the input and the refused file", read("in/lib/a.so")+read("deep/out/lib/libcublas.so.12"), fat+fat)
	want(t, "a file's mode", modeOf("deep/out/notes"), 0o600)
	want(t, "a folder's mode", modeOf("deep/out/lib"), fs.ModeDir|0o751)
	want(t, "a file's time", must(os.Stat("deep/out/notes")).ModTime(), written)
	want(t, "the hard link", files.IsSame("deep/out/notes", "deep/out/twin"), true)
	for link, target := range map[string]string{"near": "lib/a.so", "absolute": "notes", "far": files.Real("far")} {
		want(t, link, must(os.Readlink("deep/out/"+link)), target)
	}
}

func TestAFolderThatCannotBeCopiedLeavesNothing(t *testing.T) {
	enter(t, fixture.Files{"in/a.so": fat, "in/notes": "text"})
	fixture.Check(t, unix.Mkfifo("in/pipe", 0o600))
	_, err := Run(t.Context(), request(t, "slim targets=h100 -o=out in"))
	want(t, "the error", err.Error(), files.Real("in/pipe")+" cannot be copied, as it is no regular file")
	want(t, "the folder", listed("."), "in in/a.so in/notes in/pipe")
}

func TestOutputsOfNamedFiles(t *testing.T) {
	lean := fixture.Shared("sm_90 compute_90")
	enter(t, fixture.Files{"a.so.1": fat, "lean.so": lean, "libcublas.so.12": fat})
	fixture.Check(t, os.Symlink("a.so.1", "a.so"))
	run(t, "slim targets=h100 -o=out a.so a.so.1 lean.so libcublas.so.12",
		"not ok: nothing was written to out/libcublas.so.12$")
	want(t, "the output", listed("out"), "a.so a.so.1 lean.so")
	want(t, "the link", must(os.Readlink("out/a.so")), "a.so.1")
	want(t, "the edited file", imagesIn("out/a.so.1"), slimmed)
	want(t, "the file that needs no edit", read("out/lean.so"), lean)
}

func TestOutputsThatWouldDestroySomething(t *testing.T) {
	enter(t, fixture.Files{"a.so": fat, "in/a.so": fat, "full/x": "", ".git/b.so": fat})
	fixture.Check(t, unix.Mkfifo("pipe", 0o600))
	before := listed(".")
	for words, message := range map[string]string{
		"-o=a.so a.so":        "the output a.so is an input",
		"-o=in/out in":        "the output in/out lies inside an input",
		"-o=out a.so in/a.so": "two inputs would both be written to out/a.so",
		"-o=full in":          "the output full is there already",
		"-o=a.so in":          "the output a.so is there already",
		"-o=pipe a.so":        "the output pipe is not a regular file",
		"-o=.git/b.so a.so":   "the output .git/b.so would replace a file in Git's store",
	} {
		_, err := Run(t.Context(), request(t, "slim targets=h100 "+words))
		want(t, words, err.Error(), message)
	}
	want(t, "the folder", listed("."), before)
}

func TestRefusals(t *testing.T) {
	signed := fixture.Files{"ops/a.so": fat, "ops-1.0.dist-info/RECORD.jws": ""}.AsDistribution("ops").Zip()
	all := fixture.Files{
		"in/.git/a.so": fat, "in/libcublas.so.12": fat, "in/libcufft.so.11": fat, "in/cut.so": fat[:900],
		"in/a.zip": fixture.Files{"a.so": fat}.Zip(), "in/signed.whl": signed,
		"in/bare.whl": fixture.Files{"a.so": fat}.Zip(), "in/tailed.so": fat + "a signature",
	}
	enter(t, all)
	run(t, "slim targets=h100 in",
		"refused: each of 2 files: it is one of NVIDIA's closed .*\n in/libcublas.so.12\n in/libcufft.so.11$",
		"refused: in/cut.so: .*\nfix: download or build it again$",
		"refused: in/a.zip: it is a static library, or an archive other than a wheel$",
		"refused: in/signed.whl: the wheel is signed",
		"refused: in/bare.whl: the wheel is damaged: it does not have one RECORD$",
		"refused: in/tailed.so: it carries other data",
		`left alone: in/.git \(Git's store\)$`, "not ok: ")
	r := run(t, "slim targets=h100 in/.git/a.so", "refused: in/.git/a.so: it lies in Git's store")
	want(t, "the JSON's refusal", EditsOf(r).Edits[0].Refusals[0], Refusal{
		Reason:  patch.InStore,
		Message: "it lies in Git's store, whose files have to stay as they are",
		Fix:     "edit what was installed or checked out from it, or write a copy with -o",
	})
	for name, contents := range all {
		want(t, name, read(name), contents)
	}
}

func TestSlimOfAWheel(t *testing.T) {
	const name, listing = "ops-1.0-py3-none-any.whl", "ops-1.0.dist-info/RECORD"
	members := fixture.Files{"ops/a.so": fat, "ops/a.py": "text", "ops/more.zip": fixture.Files{"b.so": fat}.Zip()}
	enter(t, fixture.Files{name: members.AsDistribution("ops").Zip()})
	run(t, "slim targets=h100 "+name, name+"!ops/a.so .* dropped sm_75, sm_80$", name+" .* the wheel, packed$",
		"refused: "+name+"!ops/more.zip: it is a static library")

	data := []byte(read(name))
	wheel := must(zip.NewReader(bytes.NewReader(data), int64(len(data))))
	member := func(name string) string { return string(must(fs.ReadFile(wheel, name))) }
	want(t, "the library", fmt.Sprint(parse(member("ops/a.so")).Codes()), slimmed)
	want(t, "the others", member("ops/a.py")+member("ops/more.zip"), "text"+members["ops/more.zip"])
	if line := strings.TrimSpace(lineOf("ops/a.so", member("ops/a.so"))); !strings.Contains(member(listing), line) {
		t.Errorf("RECORD is %q", member(listing))
	}
	for _, f := range wheel.File {
		want(t, "the flag for a data descriptor, which PyPI refuses,", f.Flags&0x8, 0)
	}
}

func TestRepairRepacksZstd(t *testing.T) {
	enter(t, fixture.Files{"a.so": packed, "fine.so": fixture.Shared("sm_80 cuda=12.2")})
	run(t, "repair targets=a100@535 fine.so", "nothing to repair$", "ok: ")
	run(t, "repair targets=a100@535 --dry-run a.so", "a.so .* repacked 2 images$", "ok: ")
	run(t, "repair targets=a100@535,t4@535 --dry-run a.so", "refused: a.so: no PTX in it can serve t4@535", "not ok: ")
	want(t, "the file after dry runs", read("a.so"), packed)

	run(t, "repair targets=a100@535 a.so", "ok: ")
	for i, img := range parse(read("a.so")).Containers[0].Images {
		old := parse(packed).Containers[0].Images[i]
		want(t, "the compression", img.Compression, fatbin.LZ4)
		want(t, "the code", string(must(img.Unpack())), string(must(old.Unpack())))
	}
}

func TestADryRunPassesAsTheRepairDoes(t *testing.T) {
	noFallback := fixture.Shared("sm_80:zstd cuda=12.2") // a warning, which strict does not let pass
	enter(t, fixture.Files{"a.so": noFallback, "b.so": packed})
	run(t, "repair targets=a100@535 strict=true --dry-run a.so", "not ok: ")
	run(t, "repair targets=a100@535 strict=true a.so", "a.so .* repacked 1 image$", "not ok: ")

	for _, dryRun := range []bool{true, false} { // a policy's targets may be spread over CPUs
		req := request(t, "repair targets=a100@535,gh200@535 b.so")
		req.DryRun = dryRun
		req.Standard.NeedsEveryCPU = false
		want(t, "ok", must(Run(t.Context(), req)).OK, true)
	}
}

func TestTheRecordLearnsTheNewContainers(t *testing.T) {
	enter(t, fixture.Files{"a.so": fat})
	old := must(parse(fat).Containers[0].Hash())
	fixture.Check(t, record.Save("record.json", []record.Entry{{Hash: old, Source: "a.cu"}}))
	run(t, "slim targets=h100 --record=record.json a.so", "ok: ")
	lookup := must(record.Load("record.json"))
	for _, hash := range []fatbin.Hash{old, must(parse(read("a.so")).Containers[0].Hash())} {
		e, _ := lookup(hash)
		want(t, "the source", e.Source, "a.cu")
	}
	want(t, "the file", imagesIn("a.so"), slimmed)
}

func TestAFileThatCannotBeWrittenIsNamed(t *testing.T) {
	enter(t, fixture.Files{"a.so": fat, "file": ""})
	r := run(t, "slim targets=h100 -o=file/out.so a.so",
		"archc: a.so is as it was: .*not a directory\narchc: fix: check that you may write", "not ok: ")
	want(t, "the JSON's error", strings.HasSuffix(EditsOf(r).Edits[0].Error, "not a directory"), true)
}

func TestAnInterruptionChangesNothing(t *testing.T) {
	enter(t, fixture.Files{"in/a.so": fat})
	ctx, stop := context.WithCancel(t.Context())
	stop()
	for _, words := range []string{"in", "-o=out in", "-o=out in/a.so"} {
		_, err := Run(ctx, request(t, "slim targets=h100 "+words))
		want(t, words+": the interruption", errors.Is(err, context.Canceled), true)
		want(t, words+": the folder", listed("."), "in in/a.so")
		want(t, words+": the file", read("in/a.so"), fat)
	}
}

func TestADraftHasNoNameAndYieldsToAnotherWriter(t *testing.T) {
	enter(t, fixture.Files{"a.so": "old"})
	place := must(filepath.Abs("a.so"))
	d := must(newDraft(place, place))
	fixture.Check(t, d.finishWith(strings.NewReader("ours")), os.WriteFile(place, []byte("theirs"), 0o644))
	if d.name == "" { // else the file system has no files without names
		want(t, "the folder", listed("."), "a.so")
	}
	want(t, "the refusal", errors.Is(new(disk).deliver(t.Context(), d.asEdit()), errChanged), true)
	d.discard()
	want(t, "the file", read(place), "theirs")
	want(t, "the folder", listed("."), "a.so")
}

func TestModeFor(t *testing.T) {
	const setuid, setgid = fs.ModeSetuid, fs.ModeSetgid
	for _, c := range []struct {
		old                        fs.FileMode
		hasOwner, hasGroup, isCopy bool
		want                       string
	}{
		{setuid | setgid | 0o755, true, true, false, "ugrwxr-xr-x []"},
		{0o755, false, false, false, "-rwxr-xr-x [its owner]"},
		{0o750, true, false, false, "-rwxr-x--- [its group]"},
		{0o750, false, false, true, "-rwxr-x--- []"},
		{setuid | setgid | 0o755, false, false, true, "-rwxr-xr-x [its setuid bit its setgid bit]"},
		{fs.ModeDir | setgid | 0o755, true, false, true, "dgrwxr-xr-x []"},
	} {
		want(t, fmt.Sprint(c), fmt.Sprint(modeFor(c.old, c.hasOwner, c.hasGroup, c.isCopy)), c.want)
	}
}

func TestLossesAreGroupedByWhatIsLost(t *testing.T) {
	r := &Result{Request: Request{Command: patch.Slimming, DryRun: true}}
	for _, path := range strings.Fields("a b c d") {
		r.Losses = append(r.Losses, notesOn(path, []string{"its setuid bit"})...)
	}
	var out strings.Builder
	Print(ui.Printer{Out: &out}, r)
	want(t, "the line", strings.Split(out.String(), "\n")[1],
		"warning: the copy of a, b, c and 1 more lacks its setuid bit, which you may not set there")
}

func TestLastingExtras(t *testing.T) {
	const zip64, exactTime, cutShort = "\x01\x00\x01\x00z", "UT\x02\x00ab", "ux\x09\x00a"
	want(t, "what stays", string(lastingExtras([]byte(zip64+exactTime+exactTime+cutShort))), exactTime)
}
