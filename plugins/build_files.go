package plugins

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"archc/internal/files"
	"archc/internal/list"
)

// ReadText returns a Makefile, a script or a file of settings. It is empty if the file is missing, cannot be read, or
// is too large to be one of those.
func ReadText(path string) string {
	content, _ := files.ReadRegular(path, 1<<20)
	return string(content)
}

// foldersWith returns dir and the folders above it that hold a file of some name, the nearest first.
func foldersWith(name, dir string) []string {
	return list.Filter(files.Upward(dir), func(above string) bool { return files.Exists(filepath.Join(above, name)) })
}

// captured returns what a pattern's first group matches in s, or "".
func captured(pattern func() *regexp.Regexp, s string) string {
	if match := pattern().FindStringSubmatch(s); len(match) > 0 {
		return match[1]
	}
	return ""
}

const maxRecipe = 1 << 22

// recipeFiles say how a Python project builds. Its back end may be CMake.
var recipeFiles = []string{"pyproject.toml", "setup.py", "CMakeLists.txt"}

// Recipe returns the text that says how a local project builds. The path is a folder, a source archive or a script.
func Recipe(path string) string {
	var recipe strings.Builder
	paths := list.Map(recipeFiles, func(name string) string { return filepath.Join(path, name) })
	if filepath.Ext(path) == ".py" {
		paths = append(paths, path)
	}
	for _, file := range paths {
		content, _ := files.ReadRegular(file, maxRecipe)
		recipe.Write(content)
	}
	if strings.HasSuffix(path, ".tar.gz") {
		copyArchivedRecipe(&recipe, path)
	}
	return recipe.String()
}

// copyArchivedRecipe copies the recipe files from the top folder of a source archive.
func copyArchivedRecipe(to io.Writer, path string) {
	const maxRead = 1 << 28
	packed, _ := files.ReadRegular(path, maxRead)
	stream, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return
	}
	archive := tar.NewReader(io.LimitReader(stream, maxRead))
	for header, err := archive.Next(); err == nil; header, err = archive.Next() {
		if _, name, _ := strings.Cut(header.Name, "/"); slices.Contains(recipeFiles, name) {
			_, _ = io.CopyN(to, archive, maxRecipe)
		}
	}
}
