package policy

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"archc/internal/files"
	"archc/internal/fix"
	"archc/internal/text"
)

// foreignFile is a policy that neither the user nor root owns. It is not read, since a policy names programs to run,
// and builds happen under /tmp.
type foreignFile struct {
	path           string
	isInOpenFolder bool // anyone may write there, so the file says nothing of what this project wants
}

func (f foreignFile) message() fix.Problem {
	path := text.Printable(f.path)
	return fix.Problem{
		Text: fmt.Sprintf("%s is not read: it belongs to another user, and a policy can name programs to run", path),
		Fix: fix.Fix{
			Advice:  "if you trust it, name it with --policy or " + FileVariable + "; " + NoFile + " stands for none",
			Command: fix.Shell("export " + FileVariable + "=" + text.Quote(path)),
		},
	}
}

// search returns the nearest trusted policy file, or "", and the files that it passed over on the way.
func search() (path string, passedOver []foreignFile) {
	for _, dir := range searchFolders() {
		path := filepath.Join(dir, FileName)
		link, err := os.Lstat(path)
		if err != nil {
			continue
		}
		target, err := os.Stat(path)
		leadsToForeign := err == nil && !files.Trusted(target)
		if files.Trusted(link) && !leadsToForeign {
			return path, passedOver
		}
		const writableByAll = 0o002
		folder, err := os.Stat(dir)
		passedOver = append(passedOver, foreignFile{path, err == nil && folder.Mode()&writableByAll != 0})
	}
	return "", passedOver
}

// searchFolders lists the folders above the current folder, both as the shell reached it and as it lies on the disk.
func searchFolders() []string {
	var dirs []string
	if cwd, err := os.Getwd(); err == nil {
		dirs = files.Upward(cwd)
		for _, dir := range files.Upward(files.Real(cwd)) {
			isSame := func(known string) bool { return known == dir || files.IsSame(known, dir) }
			if !slices.ContainsFunc(dirs, isSame) {
				dirs = append(dirs, dir)
			}
		}
	}
	if config, err := os.UserConfigDir(); err == nil {
		dirs = append(dirs, filepath.Join(config, "archc"), config)
	}
	return dirs
}
