package verify

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"archc/archdb"
	"archc/internal/fatbin"
	"archc/internal/files"
	"archc/internal/list"
	"archc/internal/python"
	"archc/internal/text"
)

// NVRTC is one of its libraries.
type NVRTC struct {
	Path    string
	Version archdb.CUDA
}

// search is what a file says of the NVRTC that it loads.
type search struct {
	soname  archdb.CUDA // the version in the name that it links; zero if it opens one itself
	runPath []string
}

func searchOf(f *fatbin.File) search {
	s := search{runPath: f.RunPath}
	for _, library := range f.Needs {
		s.soname = max(s.soname, archdb.VersionOf("nvrtc", library))
	}
	return s
}

func isOfNVRTC(at files.Location) bool {
	name := path.Base(at.Name())
	return archdb.VersionOf("nvrtc", name) != 0 || archdb.VersionOf("nvrtc-builtins", name) != 0
}

// holdNVRTC judges the kernels that files compile as they run, where their NVRTC can be found. The other files are
// counted, and leave the report unless they also have device code.
func (s *surveyor) holdNVRTC() {
	r := s.report
	for _, at := range slices.SortedFunc(slices.Values(s.nvrtcs), func(a, b files.Location) int { return cmp.Compare(b.String(), a.String()) }) {
		if v := s.versionOfNVRTC(at); v != 0 {
			r.NVRTCs = append(r.NVRTCs, NVRTC{at.String(), v})
		}
	}
	for _, f := range r.Files {
		if !f.CompilesAtRunTime() {
			continue
		}
		f.NVRTC = s.findNVRTC(f)
		if f.NVRTC != 0 {
			f.WithNVRTC(f.NVRTC)
		} else {
			r.AtRunTime = append(r.AtRunTime, f.Location)
		}
	}
	isUnjudged := func(f *File) bool { return f.Findings == nil }
	r.Files = slices.DeleteFunc(r.Files, isUnjudged)
	for _, p := range r.Packages {
		p.Files = slices.DeleteFunc(p.Files, isUnjudged)
	}
	r.Packages = slices.DeleteFunc(r.Packages, func(p *Package) bool { return len(p.Files) == 0 })
}

// findNVRTC looks where the file's run path leads; then in the nearest place, above it, in which pip or conda put one;
// and last among what was scanned with it. It returns zero if there is none.
func (s *surveyor) findNVRTC(f *File) archdb.CUDA {
	const exactUntil = archdb.CUDA(1101) // later sonames stand for every minor
	if f.nvrtc.soname != 0 && f.nvrtc.soname <= exactUntil {
		return f.nvrtc.soname
	}
	candidates := slices.Concat(onDiskFor(f), s.scannedWith(f))
	for _, at := range candidates {
		if v := s.versionOfNVRTC(at); v != 0 && (f.nvrtc.soname == 0 || v.Major() == f.nvrtc.soname.Major()) {
			return v
		}
	}
	return 0
}

func onDiskFor(f *File) []files.Location {
	if f.Location.Members != nil {
		return nil
	}
	abs, _ := filepath.Abs(f.Location.Path)
	dir := filepath.Dir(files.Real(abs))
	folders := list.Map(f.nvrtc.runPath, strings.NewReplacer("$ORIGIN", dir, "${ORIGIN}", dir).Replace)
	folders = append(folders, dir)
	for _, above := range files.Upward(dir) {
		folders = append(folders, filepath.Join(above, "nvidia/cuda_nvrtc/lib"), filepath.Join(above, "nvidia/cu13/lib"))
		if python.IsEnvironment(above) {
			folders = append(folders, filepath.Join(above, "lib"))
			break
		}
	}
	var found []files.Location
	for _, folder := range folders {
		entries, _ := os.ReadDir(folder)
		for _, e := range entries {
			if at := (files.Location{Path: filepath.Join(folder, e.Name())}); isOfNVRTC(at) {
				found = append(found, files.Location{Path: files.Real(at.Path)})
			}
		}
	}
	return found
}

// scannedWith lists those that the scan met, the nearest first.
func (s *surveyor) scannedWith(f *File) []files.Location {
	own := f.Location.String()
	nearness := func(at files.Location) (n int) {
		for other := at.String(); n < min(len(own), len(other)) && own[n] == other[n]; {
			n++
		}
		return n
	}
	return slices.SortedFunc(slices.Values(s.nvrtcs), func(a, b files.Location) int {
		return cmp.Or(nearness(b)-nearness(a), cmp.Compare(a.String(), b.String()))
	})
}

var wholeVersion = text.Pattern(`\.so\.\d+\.\d+\.\d+$`)

// versionOfNVRTC reads the version of one of NVRTC's libraries. The soname lacks the minor, which is in the name of the
// library of built-ins, in the real file's, or in the version of the wheel.
func (s *surveyor) versionOfNVRTC(at files.Location) archdb.CUDA {
	name := path.Base(at.Name())
	if wholeVersion().MatchString(name) || strings.Contains(name, "builtins") {
		return max(archdb.VersionOf("nvrtc", name), archdb.VersionOf("nvrtc-builtins", name))
	}
	d := cmp.Or(s.scanner.Index.Owner(at), s.sites.Owner(at.Path))
	if d == nil || !strings.Contains(d.Name, "nvrtc") {
		return 0
	}
	v, _ := archdb.ParseCUDA(d.Version)
	return v
}
