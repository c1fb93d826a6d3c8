package main

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

// TestRecipes runs the code blocks of the manual's recipes as they are written.
func TestRecipes(t *testing.T) {
	t.Parallel()
	const (
		pythonProject = `cp $TESTDATA/sources/pyproject/setup.py $TESTDATA/sources/k.cu .
			python -m venv --system-site-packages .venv; PATH=$PWD/.venv/bin:$PATH; export PIP_NO_INDEX=1`
		cmakeProject = `cp $TESTDATA/sources/k.cu $TESTDATA/sources/jetson.cmake .
			printf 'cmake_minimum_required(VERSION 3.20)\nproject(k CUDA)\nadd_library(k %s k.cu)' $KIND >CMakeLists.txt`
	)
	projects := map[string]string{
		"pip": pythonProject, "A Dockerfile": pythonProject, "Release wheels in CI": pythonProject,
		"CMake": "KIND=SHARED; " + cmakeProject, "A Jetson cross build": "KIND=STATIC; " + cmakeProject,
	}
	asShell := strings.NewReplacer("COPY ", ": ", "RUN ", "", "ENV ", "export ", "/opt/", "$PWD/opt/")
	block := regexp.MustCompile("(?s)```(?:sh|dockerfile)\n(.*?)```")
	for _, section := range strings.Split(string(must(os.ReadFile("../../docs/recipes.md"))), "\n## ")[1:] {
		title, _, _ := strings.Cut(section, "\n")
		code, project := block.FindStringSubmatch(section), projects[title]
		if delete(projects, title); code == nil {
			continue
		}
		t.Run(title, func(t *testing.T) {
			t.Parallel()
			if out := newSandbox(t, "DEV_TOOLS").run(project + "\n" + asShell.Replace(code[1])); !strings.Contains(out, "ok: 1 file with device code") {
				t.Error(out)
			}
		})
	}
	if len(projects) > 0 {
		t.Errorf("recipes are missing: %v", projects)
	}
}
