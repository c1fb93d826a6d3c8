package ccache

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"archc/compiler/nvcc"
	"archc/internal/policy"
	"archc/internal/record"
	"archc/testdata/fixture"
)

func lineIn(t *testing.T, dir, words string) *nvcc.Line {
	line, err := nvcc.Parse(strings.Fields(words), nvcc.World{Dir: dir, Getenv: func(string) string { return "" }})
	fixture.Check(t, err)
	return line
}

// fakeCcache has one setting in its configuration.
func fakeCcache(t *testing.T, key, value string) Launcher {
	dir := t.TempDir()
	fixture.Files{"ccache": "#!/bin/sh\nif [ $2 = " + key + " ]; then echo " + value + "; fi\n"}.Write(t, dir)
	launcher, err := Find(filepath.Join(dir, "ccache"))
	fixture.Check(t, err)
	return launcher
}

func TestALauncherTakesOneSourceToOneObject(t *testing.T) {
	t.Chdir(t.TempDir())
	fixture.Files{"k.cu": ""}.Write(t, ".")
	for words, want := range map[string]bool{
		"-c k.cu": true, "-dc k.cu": true, "k.cu": false, "-c k.cu k.cu": false, "-c missing.cu": false,
		"-c k.cu --keep": false, "-c k.cu --dryrun": false, "-c -fatbin k.cu": false,
	} {
		if line := lineIn(t, "/w", words); Launcher("ccache").Takes(line) != want || Launcher("").Takes(line) {
			t.Errorf("%s: want %v", words, want)
		}
	}
}

func TestOnlyACcacheWithoutAPrefixHandsBackMisses(t *testing.T) {
	got := []bool{
		fakeCcache(t, "base_dir", "/").HandsBackMisses(),
		fakeCcache(t, "prefix_command", "distcc").HandsBackMisses(),
		Launcher("/bin/sccache").HandsBackMisses(),
	}
	if !slices.Equal(got, []bool{true, false, false}) {
		t.Error(got)
	}
}

func TestPrepareKeepsTheKeyTrue(t *testing.T) {
	t.Setenv("CCACHE_EXTRAFILES", "")
	t.Setenv(nvcc.AppendVariable, "")
	scratch, mirror := t.TempDir(), t.TempDir()
	fixture.Files{policy.PinsFile: "", "include/.keep": ""}.Write(t, mirror)
	fixture.Check(t, os.Remove(mirror+"/include/.keep"))
	fixture.Check(t, os.Symlink("/cuda/include/cuda_runtime.h", mirror+"/include/cuda_runtime.h"))

	asked := lineIn(t, "/w/build", "-dc ../k.cu -t 8 -gencode arch=compute_80,code=sm_80 -I"+mirror+"/include")
	line, env, err := fakeCcache(t, "extra_files_to_hash", "/users").Prepare(asked, "unseen", 2, scratch)
	fixture.Check(t, err)
	got := strings.ReplaceAll(strings.Join(slices.Concat(line.Words(), env), " "), scratch, "S")
	want := "../k.cu --generate-code=arch=compute_80,code=sm_80 -I /cuda/include -c -rdc=true -MF S/ccache.d -MD " +
		"CCACHE_DEPEND=1 CCACHE_EXTRAFILES=/users:S/flags NVCC_APPEND_FLAGS= --threads 2 CCACHE_BASEDIR=/w"
	if hashed, _ := os.ReadFile(scratch + "/flags"); got != want || string(hashed) != "unseen" {
		t.Errorf("%s\n%s", got, hashed)
	}
}

func TestEvidenceFollowsEachFile(t *testing.T) {
	t.Chdir(t.TempDir())
	answerWith := func(header string) string {
		fixture.Files{"k.ii": "text", `a"b.h`: header}.Write(t, ".")
		fixture.Check(t, AddEvidence(lineIn(t, "/w", "-E k.cu -o k.ii"), "key\n", []string{`a"b.h`, "missing.h"}))
		answer, _ := os.ReadFile("k.ii")
		return string(answer)
	}
	first := answerWith("one")
	if !strings.HasPrefix(first, "text\n/* archc key */\n# 1 \"a\\\"b.h\"\n") || first == answerWith("two") {
		t.Error(first)
	}
}

func TestAMissGetsItsOrderAndTheUsersVariables(t *testing.T) {
	miss := Miss(t.TempDir())
	var order, report string
	if err := miss.TakeOrder(&order); !errors.Is(err, ErrNoOrder) {
		t.Error(err)
	}
	fixture.Check(t, miss.WriteReport("of an earlier attempt"))
	t.Setenv("CCACHE_DIR", "/caf\xe9")
	env, err := miss.Expect("the order")
	fixture.Check(t, err)
	if miss.ReadReport(&report) {
		t.Error("a hit has a report")
	}

	for _, entry := range append(env, "CCACHE_DIR=/changed", "CCACHE_DISABLE=1") {
		name, value, _ := strings.Cut(entry, "=")
		t.Setenv(name, value)
	}
	fixture.Check(t, CurrentMiss().TakeOrder(&order))
	fixture.Check(t, miss.WriteReport("the report"))
	miss.ReadReport(&report)
	got := os.ExpandEnv("$CCACHE_DIR,$CCACHE_PREFIX,$CCACHE_DISABLE,$" + record.CacheMissVariable)
	if got != "/caf\xe9,,1," || order != "the order" || report != "the report" {
		t.Error(got, order, report)
	}
}
