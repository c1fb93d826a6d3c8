package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// TestReleasedInterface holds archc against the list of what scripts may rely on.
func TestReleasedInterface(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, "DEV_TOOLS")
	s.run(`cp $TESTDATA/sources/*.cu .; echo 'CUDA error: no kernel image is available' >log
		nvcc -shared -Xcompiler -fPIC k.cu -gencode arch=compute_80,code=sm_80 -lineinfo -o k.so
		python -m venv --without-pip venv; cp k.so venv/lib/*/site-packages`)
	listed := must(os.ReadFile(filepath.Join(testdata, "released", "interface.txt")))
	for line := range strings.Lines(string(listed)) {
		subject, names, isRow := strings.Cut(line, ":")
		if !isRow || strings.HasPrefix(line, "#") {
			continue
		}
		present := s.namesOf(subject)
		for name := range strings.FieldsSeq(names) {
			if !slices.Contains(present, name) {
				t.Errorf("%s: %s is gone", subject, name)
			}
		}
	}
}

// namesOf lists what archc has today for the subject of a row in interface.txt.
func (s *sandbox) namesOf(subject string) []string {
	kind, rest, _ := strings.Cut(subject, " ")
	switch kind {
	case "flags":
		return strings.Fields(s.run("archc " + rest + " --help"))
	case "keys":
		return strings.Fields(s.run("archc config | cut -d= -f1"))
	case "variables":
		return strings.Fields(s.run("archc env --target t4,h100 --prune | cut -d= -f1"))
	case "json":
		status, args, _ := strings.Cut(rest, " ")
		r := s.try("archc " + args)
		if strconv.Itoa(r.status) != status {
			s.t.Errorf("archc %s ends with %d, and the release with %s", args, r.status, status)
		}
		return jsonKeys("", decode[any](s.t, r.stdout))
	}
	s.t.Fatalf("interface.txt has a row of an unknown kind: %s", subject)
	return nil
}

// jsonKeys lists the path of every key in a value, such as ".files.targets.fix".
func jsonKeys(path string, value any) []string {
	var keys []string
	switch v := value.(type) {
	case map[string]any:
		for key, item := range v {
			keys = append(keys, path+"."+key)
			keys = append(keys, jsonKeys(path+"."+key, item)...)
		}
	case []any:
		for _, item := range v {
			keys = append(keys, jsonKeys(path, item)...)
		}
	}
	return keys
}
