package patch

import (
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"archc/archdb"
	"archc/compiler/nvcc"
	"archc/internal/files"
)

// Assembler is a ptxas, and the nvlink of its toolkit.
type Assembler struct {
	PTXAS   string
	NVLink  string // empty if there is none
	Version archdb.CUDA
}

// everyReleased lists an assembler for each toolkit that NVIDIA has released, to learn whether installing any would do.
var everyReleased = sync.OnceValue(func() (all []Assembler) {
	for v := range archdb.NewestToolkit() + 1 {
		if v.Known() && !v.Info().DriverOnly {
			all = append(all, Assembler{PTXAS: "ptxas", NVLink: "nvlink", Version: v})
		}
	}
	return all
})

// Installed lists this machine's assemblers: on PATH, from NVIDIA's wheels in some of Python's sites, and beside each
// nvcc. If an nvcc is named, only its own counts.
func Installed(named string, sites ...string) (all []Assembler) {
	seen := map[string]bool{}
	for _, folder := range toolFolders(named, sites) {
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

// toolFolders lists where Installed looks.
func toolFolders(named string, sites []string) []string {
	if named != "" {
		path, err := nvcc.Find(named, nvcc.HomeFirst)
		if err != nil {
			return nil
		}
		return foldersOf(path)
	}
	folders := filepath.SplitList(os.Getenv("PATH"))
	for _, site := range sites {
		names, _ := fs.Glob(os.DirFS(site), "nvidia/cu*/bin")
		for _, name := range names {
			folders = append(folders, filepath.Join(site, name))
		}
	}
	for _, path := range nvcc.Installed() {
		folders = append(folders, foldersOf(path)...)
	}
	return folders
}

// foldersOf returns the folder of a program's name, and the folder of the file that the name leads to.
func foldersOf(path string) []string {
	return []string{filepath.Dir(path), filepath.Dir(files.Real(path))}
}
