package verify

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"archc/archdb"
	"archc/internal/files"
	"archc/internal/list"
	"archc/internal/python"
	"archc/internal/text"
)

// NVRTC is a library of NVIDIA's compiler for kernels that are made at run time.
type NVRTC struct {
	Path    string
	Version archdb.CUDA
}

func isOfNVRTC(at files.Location) bool {
	name := path.Base(at.Name())
	return archdb.VersionOf("nvrtc", name) != 0 || archdb.VersionOf("nvrtc-builtins", name) != 0
}

// findNVRTCs notes those that the scan met, and gives each file that compiles kernels as it runs its own.
func (s *scanning) findNVRTCs() {
	met := list.Filter(list.Map(s.Binaries, func(b *Binary) files.Location { return b.Location }), isOfNVRTC)
	for _, at := range slices.Backward(met) {
		if v := s.versionOfNVRTC(at); v != 0 {
			s.NVRTCs = append(s.NVRTCs, NVRTC{at.String(), v})
		}
	}
	for _, b := range list.Filter(s.Binaries, (*Binary).CompilesAtRunTime) {
		if b.NVRTC = s.nvrtcOf(b, met); b.NVRTC != 0 {
			b.Reading = b.WithNVRTC(b.NVRTC)
		}
	}
}

// nvrtcOf looks where a file's run path leads; then in the nearest place above it in which pip or conda put an NVRTC;
// and last among those that the scan met. It returns zero if there is none.
func (s *scanning) nvrtcOf(b *Binary, met []files.Location) archdb.CUDA {
	var linked archdb.CUDA // zero if the file opens one itself
	for _, library := range b.Needs {
		linked = max(linked, archdb.VersionOf("nvrtc", library))
	}
	const exactUntil = archdb.CUDA(1101) // later sonames stand for every minor
	if linked != 0 && linked <= exactUntil {
		return linked
	}
	for _, at := range slices.Concat(nvrtcsAround(b), nearestFirst(met, b.Location)) {
		v := s.versionOfNVRTC(at)
		fits := linked == 0 || v.Major() == linked.Major()
		if v != 0 && fits {
			return v
		}
	}
	return 0
}

func nvrtcsAround(b *Binary) (found []files.Location) {
	if len(b.Location.Members) > 0 {
		return nil
	}
	dir := filepath.Dir(files.Real(b.Location.Path))
	folders := append(list.Map(b.RunPath, strings.NewReplacer("$ORIGIN", dir, "${ORIGIN}", dir).Replace), dir)
	inWheels := archdb.SharedLibraryNamed("libnvrtc.so").WheelFolders()
	for _, above := range files.Upward(dir) {
		folders = append(folders, list.Map(inWheels, func(sub string) string { return filepath.Join(above, sub) })...)
		if python.IsEnvironment(above) {
			folders = append(folders, filepath.Join(above, "lib"))
			break
		}
	}
	for _, folder := range folders {
		entries, _ := os.ReadDir(folder)
		for _, e := range entries {
			if at := filepath.Join(folder, e.Name()); isOfNVRTC(files.Location{Path: at}) {
				found = append(found, files.Location{Path: files.Real(at)})
			}
		}
	}
	return found
}

func nearestFirst(all []files.Location, to files.Location) []files.Location {
	nearness := func(at files.Location) int { return len(text.CommonPrefix(at.String(), to.String())) }
	return slices.SortedStableFunc(slices.Values(all), func(a, b files.Location) int {
		return cmp.Compare(nearness(b), nearness(a))
	})
}

// versionOfNVRTC reads the version of one of NVRTC's libraries. The soname lacks the minor, which is in the name of the
// library of built-ins, in the real file's, or in the version of the wheel.
func (s *scanning) versionOfNVRTC(at files.Location) archdb.CUDA {
	name := path.Base(at.Name())
	parts := archdb.ParseLibraryName(name)
	hasWholeVersion := len(parts.Version) == 3 && parts.Extra == ""
	if hasWholeVersion || strings.Contains(name, "builtins") {
		return max(archdb.VersionOf("nvrtc", name), archdb.VersionOf("nvrtc-builtins", name))
	}
	d := s.distributionOf(at)
	if d == nil || !strings.Contains(d.Name, "nvrtc") {
		return 0
	}
	v, _ := archdb.ParseCUDA(d.Version)
	return v
}
