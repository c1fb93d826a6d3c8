// Package ccache makes ccache and sccache safe with nvcc: behind the shim as its launcher (launcher.go, miss.go), and
// in front of it (front.go).
package ccache

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"archc/compiler/nvcc"
	"archc/internal/files"
	"archc/internal/fix"
	"archc/internal/host"
	"archc/internal/list"
	"archc/internal/policy"
)

// Launcher is a program that runs nvcc, or finds its result in a cache.
type Launcher string

// Find resolves the policy's launcher; it is empty if there is none.
func Find(name string) (Launcher, error) {
	if name == "" {
		return "", nil
	}
	path, err := exec.LookPath(name)
	if err != nil {
		return "", fix.Advise("install %s, or take launcher out of the policy", filepath.Base(name)).
			Errorf("the launcher cannot be run: %w", err)
	}
	return Launcher(path), nil
}

// Takes reports whether there is a launcher, and a line has the form that caches know: one source to one object.
func (l Launcher) Takes(line *nvcc.Line) bool {
	if l == "" || line.Has(nvcc.Fatbin, nvcc.CUDAOutput, nvcc.Keep, nvcc.OutputDir) {
		return false
	}
	makesObject := line.Has(nvcc.Compile, nvcc.DeviceC) && line.Compiles() && line.Writes()
	inputs := line.Values(nvcc.Input)
	return makesObject && len(inputs) == 1 && files.Exists(inputs[0])
}

func (l Launcher) isCcache() bool { return filepath.Base(string(l)) == "ccache" }

// setting asks a ccache for one key of its configuration.
func (l Launcher) setting(key string) (string, error) {
	value, err := host.Await(nil, string(l), "--get-config", key)
	return strings.TrimSpace(value), err
}

// HandsBackMisses reports whether the launcher can run archc in front of nvcc when it has no result. ccache can, unless
// the user has given it another program to run there.
func (l Launcher) HandsBackMisses() bool {
	if !l.isCcache() {
		return false
	}
	prefix, err := l.setting("prefix_command")
	return err == nil && prefix == ""
}

// Prepare returns the line and the variables with which to launch it, so that the cache's key holds all that
// decides the result and nothing else. Unseen is what else decides it, besides the line.
func (l Launcher) Prepare(line *nvcc.Line, unseen string, threads int, scratch string) (*nvcc.Line, []string, error) {
	line = withoutMirror(line.Without(nvcc.Threads))
	if line.Has(nvcc.DeviceC) { // ccache 4.14 gives -dc and -c the same key
		line = line.Without(nvcc.DeviceC, nvcc.Relocatable).With("-c", "-rdc=true")
	}
	if !l.isCcache() {
		return line, nil, nil // sccache runs nvcc's steps itself, and keys each by its own input
	}
	// ccache takes -gencode for a form of -g, and then puts the folder into the key.
	line = line.Replace(func(o nvcc.Option) ([]string, bool) {
		return []string{"--generate-code=" + o.Value}, o.Name == nvcc.GenerateCode
	})
	// Outside depend mode ccache judges a source by nvcc -E, which shows one architecture's branches only.
	if !line.Has(nvcc.AlsoDepend) {
		line = line.With("-MF", filepath.Join(scratch, "ccache.d"))
	}
	line = line.Without(nvcc.AlsoDepend).With("-MD")
	hidden := filepath.Join(scratch, "flags") // holds the flags in nvcc's variables, which ccache does not read
	if err := os.WriteFile(hidden, []byte(line.Flags()+unseen), 0o600); err != nil {
		return nil, nil, err
	}
	hashed := append(l.ExtraFiles(os.Getenv), hidden)
	env := []string{"CCACHE_DEPEND=1", "CCACHE_EXTRAFILES=" + strings.Join(hashed, ":")}
	if threads > 1 { // in a variable, the number of threads stays out of the key
		appended, edited := line.Command("").Env[nvcc.AppendVariable]
		if !edited {
			appended = os.Getenv(nvcc.AppendVariable)
		}
		env = append(env, nvcc.AppendVariable+"="+appended+" --threads "+strconv.Itoa(threads))
	}
	// ccache takes a $ in that folder's name for a variable.
	if configured, _ := l.setting("base_dir"); configured == "" && !strings.Contains(checkout(line), "$") {
		env = append(env, "CCACHE_BASEDIR="+checkout(line))
	}
	return line, env, nil
}

// ExtraFiles lists the files that the user has told ccache to hash. Whoever sets CCACHE_EXTRAFILES has to keep them, as
// that variable hides the files in ccache's configuration.
func (l Launcher) ExtraFiles(getenv func(string) string) []string {
	named := getenv("CCACHE_EXTRAFILES")
	if named == "" {
		named, _ = l.setting("extra_files_to_hash")
	}
	return filepath.SplitList(strings.TrimSpace(named))
}

// checkout is the folder that holds both the build and the source, or "" if only the root does. Paths under it go into
// the key relative to the build, so that another checkout finds the same entries.
func checkout(line *nvcc.Line) string {
	source := line.Abs(line.Values(nvcc.Input)[0])
	dirs := files.Upward(line.Dir)
	dir, _ := list.Find(dirs[:len(dirs)-1], func(dir string) bool { return strings.HasPrefix(source, dir+"/") })
	return dir
}

// withoutMirror names the toolkit's own headers in place of a mirror's, whose path differs between checkouts.
func withoutMirror(line *nvcc.Line) *nvcc.Line {
	return line.Replace(func(o nvcc.Option) ([]string, bool) {
		flag := map[nvcc.Name]string{nvcc.Include: "-I", nvcc.SystemInclude: "-isystem"}[o.Name]
		pins := filepath.Join(filepath.Dir(o.Value), policy.PinsFile)
		if flag == "" || filepath.Base(o.Value) != "include" || !files.Exists(pins) {
			return nil, false
		}
		entries, _ := os.ReadDir(o.Value)
		var words []string
		for _, name := range append([]string{"cuda_runtime.h"}, list.Map(entries, os.DirEntry.Name)...) {
			target, _ := os.Readlink(filepath.Join(o.Value, name))
			dir := filepath.Dir(cmp.Or(target, filepath.Join(files.Real(o.Value), name)))
			if dir != "/usr/include" && !slices.Contains(words, dir) {
				words = append(words, flag, dir)
			}
		}
		return words, true
	})
}
