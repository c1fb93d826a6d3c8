package plugins

import (
	"os"
	"path/filepath"
	"testing"
)

func TestLaunchersStayAwayFromACMakeThatIsToldItsCompiler(t *testing.T) {
	dir := t.TempDir()
	for name, content := range map[string]string{
		"plain/setup.py":         "from torch.utils import cpp_extension",
		"plain/CMakeLists.txt":   "message(${CMAKE_CXX_COMPILER} ${CMAKE_CXX_COMPILER_ID})",
		"plain/Makefile":         "all:\n\t$(CXX) a.cpp",
		"names/setup.py":         `args = ["-DCMAKE_CXX_COMPILER=g++"]`,
		"names/Makefile":         "all:\n\tcmake $(FLAGS)",
		"by-name/CMakeCache.txt": "CMAKE_CXX_COMPILER:STRING=g++\n",
		"by-path/CMakeCache.txt": "CMAKE_CXX_COMPILER:FILEPATH=/usr/bin/c++\n",
	} {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	for script, want := range map[string]bool{
		"pip install ./plain":                         true,
		"pip install flash-attn":                      true,
		"python serve.py":                             true,
		"make -C plain":                               true,
		"ccache g++ -c a.cpp":                         true,
		"meson setup b && meson compile -C b":         true,
		"cmake -S plain -B b && cmake --build b":      true,
		"cmake -DCMAKE_CXX_COMPILER_LAUNCHER=c plain": true,
		"ninja -C by-path":                            true,

		"pip install ./names": false,
		"make -C names":       false,
		"cmake -DCMAKE_CXX_COMPILER=$(which g++) plain": false,
		"cmake -D CMAKE_C_COMPILER:STRING=gcc plain":    false,
		"cmake --preset release":                        false,
		"ninja -C by-name":                              false,
		"cargo build":                                   false,
		"./build.sh":                                    false,
		"./prepare.sh && pip install ./plain":           false,
	} {
		if got := TakeLaunchers(Steps([]string{"sh", "-c", script}, dir)); got != want {
			t.Errorf("%s: got %v", script, got)
		}
	}
	t.Setenv("CMAKE_ARGS", "-DCMAKE_CXX_COMPILER=g++")
	if TakeLaunchers(Steps([]string{"pip", "install", "./plain"}, dir)) {
		t.Error("CMAKE_ARGS is not seen")
	}
}
