package doctor

import (
	"bytes"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"archc/archdb"
	"archc/internal/files"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/loader"
	"archc/internal/python"
	"archc/internal/scan"
	"archc/internal/text"
	"archc/internal/verdict"
	"archc/plugins/projects"
)

// Name has the request examine some paths or commands, in place of a Python that was not chosen. A Python among them is
// taken as the one to read.
func (req *Request) Name(words []string, keepsPython bool) (err error) {
	if !keepsPython {
		req.Python = nil
	}
	for _, word := range words {
		if python.IsInterpreter(strings.TrimSuffix(word, ".exe")) || files.IsDir(word) && python.IsEnvironment(word) {
			if req.Python, err = python.Find(word); err == nil {
				continue
			}
		}
		path, err := findProgram(word)
		if err != nil {
			return err
		}
		req.Programs = append(req.Programs, path)
	}
	return nil
}

// findProgram returns the file or folder that a word stands for: a path, or a command.
func findProgram(word string) (string, error) {
	path := word
	if found, err := exec.LookPath(word); err == nil && !files.Exists(word) {
		path = found
	}
	if err := scan.Check(path); err != nil {
		return "", fix.Advise("name a program, a library or their folder").Errorf("%s", text.Printable(err.Error()))
	}
	if head, closeFile, err := files.OpenRegular(path); err == nil {
		defer closeFile()
		switch start, _ := io.ReadAll(io.LimitReader(head, 512)); {
		case bytes.HasPrefix(start, []byte("#!")):
			return "", fix.Advise("name the program that it starts; for Python, give its interpreter with --python").Errorf("%s is a script", text.Printable(path))
		case len(start) > 0 && !bytes.Contains(start, []byte{0}) && !bytes.HasPrefix(start, []byte("!<")): // an ar archive starts as text
			return "", fix.Advise("give a log to `archc why`, and PTX to `archc verify`").Errorf("%s is text, not a program", text.Printable(path))
		}
	}
	return filepath.Abs(path)
}

// examineProgram judges a program or library with all that it loads, or each of those in a folder.
func (e *examiner) examineProgram(path string) {
	starts := []string{path}
	if files.IsDir(path) {
		starts = binariesUnder(path)
	}
	all, paths := e.follow(starts)
	known := len(e.m.Packages)
	e.judge(list.Filter(paths, func(path string) bool { _, isJudged := e.binaries[path]; return !isJudged }), false)
	byFile := map[string][]LoadFault{}
	for _, o := range entries(all) {
		if byFile[o.path] = faultsOf(o.Load, false); byFile[o.path] == nil {
			byFile[o.path] = hiddenIn(o.Load, func(l *loader.Library) bool { return e.binaries[l.Real()].judged != nil })
		}
	}
	e.excuseSpares(byFile)
	for _, file := range slices.Sorted(maps.Keys(byFile)) {
		for i := range byFile[file] {
			if f := &byFile[file][i]; file == files.Real(path) && f.Weight == Doubtful { // it was asked for
				f.Weight = Fatal
			}
		}
		e.note(byFile[file])
	}
	e.m.Loaded += len(all)
	for _, file := range paths {
		if b := e.binaries[file]; b.judged != nil && !b.isNative {
			e.m.Unloaded++
		}
	}
	e.holdAgainstLibtorch(paths)
	if len(e.m.Packages) == known && !slices.ContainsFunc(paths, func(file string) bool { return e.binaries[file].judged != nil }) {
		e.addWithoutCode(files.Real(path), "neither it nor any library that archc sees it load holds device code", paths)
	}
}

// follow loads each file as a program of its own, and then its plug-ins. It also lists the files to judge.
func (e *examiner) follow(starts []string) (all []opened, paths []string) {
	for _, start := range list.Map(starts, files.Real) {
		paths = append(paths, start)
		process, l := e.system.Start(start)
		if l.Root == nil {
			paths = append(paths, list.Filter(binariesIn(filepath.Dir(start)), isDLL)...) // where Windows looks first
			continue
		}
		loads := []opened{{l, start}}
		for _, plugIn := range plugInsOf(l) {
			process.Fallback = []string{filepath.Dir(plugIn), filepath.Dir(filepath.Dir(plugIn))} // ollama puts them on the path
			if l := process.Open(plugIn); l.Root != nil && !process.Has(plugIn) {
				loads = append(loads, opened{l, files.Real(plugIn)})
			}
		}
		for _, o := range loads {
			for _, library := range list.Filter(o.Libraries, func(l *loader.Library) bool { return archdb.SharedLibraryNamed(l.Name()).From != archdb.FromDriver }) {
				paths = append(paths, library.Real())
			}
		}
		all = append(all, loads...)
	}
	return all, list.Distinct(paths)
}

func isDLL(path string) bool { return strings.EqualFold(filepath.Ext(path), ".dll") }

// plugInsOf lists the libraries that a program may open itself: those under lib/NAME, as ollama's are, and those that are
// named after one that it links, as libggml-cuda.so is, beside that or beside the program.
func plugInsOf(l loader.Load) []string {
	home, name := filepath.Split(l.Root.Real())
	found := python.Modules(filepath.Join(home, "lib", name), filepath.Join(home, "..", "lib", name))
	for _, library := range l.Libraries {
		stem := archdb.SharedLibraryNamed(library.Name())
		if stem.Stem == "" || stem.From != "" {
			continue
		}
		for _, path := range slices.Concat(binariesIn(home), binariesIn(library.Folder())) {
			rest, isKin := strings.CutPrefix(archdb.SharedLibraryNamed(path).Stem, stem.Stem)
			if isKin && strings.Contains(rest, "cuda") {
				found = append(found, path)
			}
		}
	}
	return list.Distinct(list.Map(found, files.Real))
}

func binariesIn(dir string) []string {
	entries, _ := os.ReadDir(dir)
	return list.Map(entries, func(e os.DirEntry) string { return filepath.Join(dir, e.Name()) })
}

// binariesUnder lists a folder's libraries, and the programs at its top and in its bin.
func binariesUnder(dir string) []string {
	isProgram := func(path string) bool { _, err := exec.LookPath(path); return err == nil }
	return slices.Concat(list.Filter(slices.Concat(binariesIn(dir), binariesIn(filepath.Join(dir, "bin"))), isProgram), python.Modules(dir))
}

// holdAgainstLibtorch judges the libraries of a program as its Python's would be, if it has PyTorch with CUDA.
func (e *examiner) holdAgainstLibtorch(paths []string) {
	path, _ := list.Find(paths, func(path string) bool { return archdb.SharedLibraryNamed(path).Stem == "torch_cuda" })
	libtorch := e.binaries[path].judged
	if libtorch == nil || libtorch.Toolkits == nil {
		return
	}
	for _, path := range paths {
		switch f := e.binaries[path].judged; {
		case f == nil && archdb.NeedsCUDA(archdb.SharedLibraryNamed(path).Stem):
			e.addWithoutCode(path, "it was built without CUDA, beside a PyTorch with CUDA "+libtorch.Toolkits[0].String(), []string{path})
		case f != nil && !e.binaries[path].isShipped:
			f.Torch.CUDA = libtorch.Toolkits[0]
			if f.LinksTorch {
				f.Findings = verdict.AgainstTorch(f.Findings, f.Toolkits, f.Torch.CUDA)
			}
		}
	}
}

// addWithoutCode blames a file for having no device code. The fix has the switch of the first project among some files.
func (e *examiner) addWithoutCode(path, message string, among []string) {
	advice := "build it with CUDA turned on"
	for _, library := range slices.Backward(among) {
		if option := projects.SupplyOf(archdb.SharedLibraryNamed(library).Stem).CMakeSwitch; option != "" {
			advice = "configure it with `cmake " + option + "`, and build it again"
		}
	}
	finding := verdict.Finding{Verdict: verdict.Fail, Reason: verdict.NoDeviceCode, Message: message, Fix: fix.Rebuild(advice)}
	f := e.fileAt(path)
	f.Findings = finding.ForEach(e.m.JudgedFor())
	e.add(f)
}
