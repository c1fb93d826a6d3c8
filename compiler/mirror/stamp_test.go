package mirror

import (
	"os"
	"strings"
	"testing"
	"time"

	"archc/compiler/nvcc"
	"archc/compiler/rewrite"
	"archc/internal/files"
	"archc/internal/record"
	"archc/testdata/fixture"
)

// stampsFor returns the stamps of a policy under which each source has the plan that is given for it.
func stampsFor(fingerprint string, plans map[string]string) Stamps {
	return Stamps{
		Fingerprint: fingerprint, PolicyFile: files.Abs("archc.toml"),
		PlanKey: func(line *nvcc.Line, _ rewrite.Exports) string { return plans[line.Sources()[0]] },
	}
}

func enterBuildFolder(t *testing.T) string {
	t.Setenv(record.UnpinnedVariable, "")
	folder := t.TempDir()
	t.Chdir(folder)
	fixture.Files{"build.ninja": "", "archc.toml": ""}.Write(t, folder)
	return folder
}

// compiled leaves the files of a compile in the current folder, and stamps it.
func compiled(t *testing.T, s Stamps, stem string) *nvcc.Line {
	rule := stem + ".o : " + stem + ".cu\n"
	fixture.Files{stem + ".cu": "", stem + ".o": "", stem + ".d": rule}.Write(t, ".")
	world := nvcc.World{Dir: files.Abs("."), Getenv: func(string) string { return "" }}
	line, err := nvcc.Parse([]string{"-c", stem + ".cu", "-MD"}, world)
	fixture.Check(t, err)
	s.Add(line, nil)
	return line
}

func causesRebuild(path string) bool {
	info, err := os.Stat(path)
	return err != nil || time.Since(info.ModTime()) < 24*time.Hour
}

func TestOnlyALineWithAnotherPlanIsRebuilt(t *testing.T) {
	folder := enterBuildFolder(t)
	first := stampsFor("first", map[string]string{"a.cu": "1", "b.cu": "1"})
	a := lineStampPath(folder, compiled(t, first, "a"))
	b := lineStampPath(folder, compiled(t, first, "b"))
	damaged := lineStampPath(folder, compiled(t, first, "c"))
	fixture.Check(t, writeOld(damaged, []byte("{")))
	rules, _ := os.ReadFile("a.d")
	fixture.WantEqual(t, "a.d names its stamp", strings.Contains(string(rules), a+" "+policyLinkIn(folder)+"\n"), true)

	fixture.Check(t, stampsFor("second", map[string]string{"a.cu": "1", "b.cu": "2"}).Renew(folder))
	for path, want := range map[string]bool{a: false, b: true, damaged: true} {
		fixture.WantEqual(t, path, causesRebuild(path), want)
	}
}

func TestAStoredStampIsStillRead(t *testing.T) {
	folder := enterBuildFolder(t)
	const name = ".archc/c21c6a3f41b44669.stamp"
	fixture.Check(t, writeOld(StampFile, []byte("earlier")))
	fixture.Check(t,
		writeOld(name, []byte(`{"dir":"/w","words":["-c","k.cu","-arch=sm_80","-MD"],"plan":"5b16a529775f7d72"}`)))
	stamps := stampsFor("later", map[string]string{"k.cu": "5b16a529775f7d72"})
	fixture.Check(t, stamps.Renew(folder))
	fixture.WantEqual(t, "a rebuild", causesRebuild(name), false)
	fixture.WantEqual(t, "its path", lineStampPath(folder, compiled(t, stamps, "k")), files.Abs(name))
}

func TestAnOutputIsKeptOnlyIfNothingButThePolicyHasChanged(t *testing.T) {
	enterBuildFolder(t)
	stamps := stampsFor("first", map[string]string{"k.cu": "1"})
	later := time.Now().Add(time.Hour)
	fixture.Check(t, os.Chtimes("archc.toml", time.Time{}, time.Unix(1, 0)))
	line := compiled(t, stamps, "k")
	fixture.WantEqual(t, "with no edit of the policy", stamps.KeepOutput(line, nil), false)

	fixture.Check(t, os.Chtimes("archc.toml", time.Time{}, later))
	fixture.WantEqual(t, "with another plan", stampsFor("second", nil).KeepOutput(line, nil), false)
	fixture.WantEqual(t, "with the same plan", stamps.KeepOutput(line, nil), true)

	stamps.Add(line, nil)
	fixture.Check(t, os.Chtimes("k.cu", time.Time{}, later))
	fixture.WantEqual(t, "with an edited source", stamps.KeepOutput(line, nil), false)
}

func TestThePolicyFileCanBeIgnoredOrLeftToTheBuild(t *testing.T) {
	folder := enterBuildFolder(t)
	stamps, link := stampsFor("first", nil), policyLinkIn(folder)
	compiled(t, stamps, "k")
	fixture.Check(t, IgnorePolicyFile(folder))
	fixture.WantEqual(t, "ignored", causesRebuild(link), false)
	fixture.WantEqual(t, "the user's empty policy file keeps its date", causesRebuild("archc.toml"), true)
	fixture.Check(t, stamps.FollowPolicyFile(folder))
	fixture.WantEqual(t, "followed", causesRebuild(link), true)
	fixture.Check(t, stamps.LeavePolicyFileToBuild(folder))
	compiled(t, stamps, "k")
	fixture.WantEqual(t, "left to the build", causesRebuild(link), false)
}

func TestAddDependencies(t *testing.T) {
	for rules, want := range map[string]string{
		"k.o : k.cu \\\n k.h\n\nk.h:\n": "k.o : k.cu \\\n k.h \\\n    stamp\n\nk.h:\n\nstamp:\n",
		"k.o : k.cu stamp\n":            "k.o : k.cu stamp\n",
		"no rule\n":                     "no rule\n",
	} {
		fixture.WantEqual(t, rules, string(addDependencies([]byte(rules), []string{"stamp"}, true)), want)
	}
}
