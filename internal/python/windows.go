package python

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"archc/internal/files"
	"archc/internal/list"
	"archc/internal/text"
)

var versionInDLL = text.Pattern(`^python(3)(\d+)t?\.(dll|_pth|zip)$`)

// onWindows reads an environment that has Windows' layout, from any system, or returns nil. Its interpreter lies beside
// Lib, or in a virtual environment under Scripts. A portable program keeps its own in a subfolder.
func onWindows(interpreter string) *Env {
	candidates := []string{interpreter}
	if files.IsDir(interpreter) {
		//nolint:misspell // ComfyUI spells it so
		candidates = within(interpreter, "python.exe", "Scripts/python.exe", "python_embeded/python.exe")
	} else if path, err := exec.LookPath(interpreter); err == nil {
		candidates = []string{path}
	}
	program, found := list.Find(candidates, func(path string) bool {
		return strings.EqualFold(filepath.Ext(path), ".exe") && files.Exists(path)
	})
	if !found {
		return nil
	}
	program, _ = filepath.Abs(program)
	prefix := filepath.Dir(program)
	if strings.EqualFold(filepath.Base(prefix), "Scripts") {
		prefix = filepath.Dir(prefix)
	}
	site, found := list.Find(within(prefix, "Lib/site-packages", "lib/site-packages"), files.IsDir)
	if !found {
		return nil
	}
	venv := readVenv(prefix)
	e := venv.env(program, "")
	e.Sites = []string{site}
	e.IsWindows = true
	entries, _ := os.ReadDir(prefix)
	for _, entry := range entries {
		if m := versionInDLL().FindStringSubmatch(entry.Name()); len(m) > 0 {
			e.Version = m[1] + "." + m[2]
		}
	}
	if venv.seesSystem() {
		e.Sites = append(e.Sites, list.Filter(within(venv["home"], "Lib/site-packages"), files.IsDir)...)
	}
	if hasAny(prefix, "conda-meta") {
		e.Conda = prefix
	}
	return e
}
