package patch

import (
	"io/fs"
	"os"
	"path/filepath"

	"archc/compiler/nvcc"
	"archc/internal/files"
	"archc/internal/list"
)

// Installed lists this machine's assemblers: beside each nvcc, on PATH, and from NVIDIA's wheels in some of Python's sites.
// If an nvcc is named, only its own counts.
func Installed(named string, sites ...string) []Assembler {
	compilers, folders := nvcc.Installed(), filepath.SplitList(os.Getenv("PATH"))
	for _, site := range sites {
		names, _ := fs.Glob(os.DirFS(site), "nvidia/cu*/bin")
		folders = append(folders, list.Map(names, func(name string) string { return filepath.Join(site, name) })...)
	}
	if named != "" {
		compilers, folders = nil, nil
		if path, err := nvcc.Find(named, nvcc.HomeFirst); err == nil {
			compilers = []string{path}
		}
	}
	for _, path := range compilers {
		folders = append(folders, filepath.Dir(path), filepath.Dir(files.Real(path)))
	}
	var all []Assembler
	seen := map[string]bool{}
	for _, folder := range folders {
		a := Assembler{PTXAS: filepath.Join(folder, "ptxas")}
		if !filepath.IsAbs(folder) || !files.Exists(a.PTXAS) || seen[files.Real(a.PTXAS)] {
			continue
		}
		seen[files.Real(a.PTXAS)] = true
		a.Version = nvcc.AskVersion(a.PTXAS)
		if linker := filepath.Join(folder, "nvlink"); files.Exists(linker) && nvcc.AskVersion(linker) == a.Version {
			a.NVLink = linker
		}
		if a.Version != 0 {
			all = append(all, a)
		}
	}
	return all
}
