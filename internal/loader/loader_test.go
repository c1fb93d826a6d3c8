package loader

import (
	"debug/elf"
	"slices"
	"testing"

	"archc/internal/files"
	"archc/internal/list"
	"archc/testdata/fixture"
)

// made describes a library or program.
type made struct {
	needs            []string
	rpath, runpath   []string
	defines, imports []Symbol
	offers           []string
	demands          []elf.DynamicVersionNeed
	machine          elf.Machine
}

// systemOf returns a machine with some files in the current folder, which are taken to be as described.
func systemOf(t *testing.T, described map[string]made) *System {
	t.Helper()
	t.Chdir(t.TempDir())
	s := &System{cached: func() map[string][]string { return map[string][]string{"libk.so": {"cache/libk.so"}} }}
	for path, m := range described {
		fixture.Files{path: ""}.Write(t, ".")
		table := symbols{defined: map[string][]string{}, imported: m.imports, offers: m.offers, demands: m.demands}
		for _, symbol := range m.defines {
			table.defined[symbol.Name] = []string{symbol.Version}
		}
		o := &object{
			real: files.Real(path), machine: m.machine, needs: m.needs, rpath: m.rpath, runpath: m.runpath,
			symbols: func() symbols { return table },
		}
		s.objects.Store(o.real, func() *object { return o })
	}
	return s
}

func TestOrderOfSearch(t *testing.T) {
	own, set := []string{"$ORIGIN/own"}, []string{"set"}
	for name, c := range map[string]struct {
		program, user made
		libraryPath   []string
		want, hides   string
	}{
		"the cache":                     {want: "cache"},
		"a run path":                    {user: made{runpath: own}, want: "./own"},
		"the variable beats a run path": {user: made{runpath: own}, libraryPath: set, want: "set", hides: "./own"},
		"an rpath beats the variable":   {user: made{rpath: own}, libraryPath: set, want: "./own"},
		"an rpath is inherited":         {program: made{rpath: set}, want: "set"},
		"a run path is not":             {program: made{runpath: set}, want: "cache"},
		"a run path turns an rpath off": {program: made{rpath: set}, user: made{runpath: own}, want: "./own"},
		"another processor's is passed": {libraryPath: []string{"arm"}, want: "cache"},
	} {
		c.user.needs = []string{"libk.so"}
		s := systemOf(t, map[string]made{
			"program": c.program, "user.so": c.user,
			"own/libk.so": {}, "set/libk.so": {}, "cache/libk.so": {}, "arm/libk.so": {machine: elf.EM_AARCH64},
		})
		s.libraryPath = c.libraryPath
		process, _ := s.Start("program")
		found := process.Open("./user.so").Libraries[1]
		hides := ""
		if found.Hides != nil {
			hides = found.Hides.Folder()
		}
		if found.Folder() != c.want || hides != c.hides {
			t.Errorf("%s: found %s, which hides %q", name, found.Path, hides)
		}
	}
}

func TestMissingSymbolsAndVersions(t *testing.T) {
	demand := elf.DynamicVersionNeed{
		Name:  "libk.so",
		Needs: []elf.DynamicVersionDep{{Dep: "V1"}, {Dep: "V2"}, {Dep: "V3", Flags: elf.VER_FLG_WEAK}},
	}
	s := systemOf(t, map[string]made{
		"program":       {defines: []Symbol{{Name: "global"}}},
		"cache/libk.so": {defines: []Symbol{{Name: "k", Version: "V1"}}, offers: []string{"V1"}},
		"other.so":      {defines: []Symbol{{Name: "other"}}},
		"user.so": {
			needs: []string{"libk.so"},
			imports: []Symbol{
				{Name: "global", Version: "V1"}, {Name: "k"}, {Name: "k", Version: "V2"}, {Name: "other"},
			},
			demands: []elf.DynamicVersionNeed{demand},
		},
	})
	process, _ := s.Start("program")
	for isGlobal, want := range map[bool][]string{false: {"k", "other"}, true: {"k"}} {
		load := process.With(process.Open("other.so"), isGlobal).Open("user.so")
		missing := load.MissingSymbols(func(Symbol) bool { return true })
		if got := list.Map(missing, func(n Need) string { return n.Symbol }); !slices.Equal(got, want) {
			t.Errorf("after a load whose global is %v: %q are missing", isGlobal, got)
		}
		if got := load.MissingVersions(); len(got) != 1 || got[0].Version != "V2" {
			t.Errorf("the missing versions are %+v", got)
		}
	}
}

func TestFilesOnDisk(t *testing.T) {
	t.Chdir(t.TempDir())
	fixture.Files{
		"script":        "#!/bin/sh\n",
		"user.so":       fixture.Library{Needs: []string{"libk.so", "libcut.so", "libgone.so"}}.String(),
		"lib/libk.so":   fixture.Library{Needs: []string{"libk.so"}}.String(),
		"lib/libcut.so": fixture.Shared()[:100],
	}.Write(t, ".")
	s := &System{libraryPath: []string{"lib"}, cached: func() map[string][]string { return nil }}
	process, start := s.Start("script")
	load := process.Open("user.so")
	missing := list.Map(load.Missing, func(n Need) string { return n.Library + ":" + n.Damaged })
	if !slices.Equal(missing, []string{"libcut.so:lib/libcut.so", "libgone.so:"}) || len(load.New) != 2 {
		t.Errorf("it loads %d files, and misses %q", len(load.New), missing)
	}
	loadsOnlyWith := !process.Has("lib/libk.so") && process.With(load, false).Has("lib/libk.so")
	if start.Root != nil || load.IsWhole || !loadsOnlyWith {
		t.Errorf("the start is %+v, and the load %+v", start, load)
	}
}
