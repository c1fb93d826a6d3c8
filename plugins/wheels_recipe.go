package plugins

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"archc/internal/files"
)

const maxRecipe = 1 << 22

// recipeFiles are those of a Python project, whose back end may be CMake.
var recipeFiles = []string{"pyproject.toml", "setup.py", "CMakeLists.txt"}

// Recipe returns the text that says how a local project or script builds.
func Recipe(path string) string {
	var all strings.Builder
	for _, name := range recipeFiles {
		data, _ := files.ReadRegular(filepath.Join(path, name), maxRecipe)
		all.Write(data)
	}
	if filepath.Ext(path) == ".py" {
		data, _ := files.ReadRegular(path, maxRecipe)
		all.Write(data)
	}
	if strings.HasSuffix(path, ".tar.gz") {
		readSdistRecipe(&all, path)
	}
	return all.String()
}

func readSdistRecipe(to io.Writer, path string) {
	const maxRead = 1 << 28
	packed, _ := files.ReadRegular(path, maxRead)
	stream, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return
	}
	archive := tar.NewReader(io.LimitReader(stream, maxRead))
	for h, err := archive.Next(); err == nil; h, err = archive.Next() {
		if _, name, _ := strings.Cut(h.Name, "/"); slices.Contains(recipeFiles, name) {
			_, _ = io.CopyN(to, archive, maxRecipe)
		}
	}
}
