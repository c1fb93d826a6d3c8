package record

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"archc/archdb"
	"archc/internal/fatbin"
	"archc/internal/files"
	"archc/internal/list"
	"archc/internal/policy"
	"archc/testdata/fixture"
)

func sourceOf(lookup Lookup, hash fatbin.Hash) string {
	e, _ := lookup(hash)
	return e.Source
}

func TestAddLeavesWhatARecordHas(t *testing.T) {
	path := filepath.Join(t.TempDir(), "record.json")
	fixture.Check(t, Save(path, nil))
	fixture.Check(t, Add(path, []Entry{{Hash: "a", Source: "first.cu"}}))
	fixture.Check(t, Add(path, []Entry{{Hash: "a", Source: "second.cu"}, {Hash: "b", Source: "caf\xe9.cu"}}))
	lookup, err := Load(path)
	fixture.Check(t, err)
	if a, b := sourceOf(lookup, "a"), sourceOf(lookup, "b"); a != "first.cu" || b != "caf\xe9.cu" {
		t.Error(a, b)
	}
}

func TestOtherJSONIsNoRecord(t *testing.T) {
	path := filepath.Join(t.TempDir(), "record.json")
	for _, content := range []string{`{"schema": 1, "files": []}`, `{"schema": 2, "containers": []}`} {
		fixture.Check(t, files.Write(path, []byte(content), 0o644))
		if _, err := Load(path); err == nil || !strings.Contains(err.Error(), "not a record") {
			t.Errorf("%s: %v", content, err)
		}
	}
}

func TestTheNewestRecordBesideABuildCounts(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	top := t.TempDir()
	sub := filepath.Join(top, "sub")
	fixture.Check(t, os.Mkdir(sub, 0o755))
	fixture.Check(t, Keep(sub, "k.o", []Entry{{Hash: "a", Source: "old.cu"}}))
	fixture.Check(t,
		os.Chtimes(filepath.Join(sub, Folder, files.Key("k.o")+recordEnding), time.Time{}, time.Unix(1, 0)))
	fixture.Check(t, Keep(top, "k.o", []Entry{{Hash: "a", Source: "new.cu"}}))
	fixture.Check(t, Put(Entry{Hash: "a", Source: "cached.cu"}))
	fixture.Check(t, Put(Entry{Hash: "b", Source: "cached.cu"}))
	lookup := Index(Kept(sub)).Or(Cached)
	got := list.Map([]fatbin.Hash{"a", "b", "c"}, func(hash fatbin.Hash) string { return sourceOf(lookup, hash) })
	if strings.Join(got, ",") != "new.cu,cached.cu," {
		t.Error(got)
	}
}

func TestWhichEntriesChangeVerdicts(t *testing.T) {
	sm80 := archdb.Capability(80).Plain()
	sass, lto := []archdb.Code{sm80.As(archdb.SASS)}, []archdb.Code{sm80.As(archdb.LTO)}
	if (Entry{Asked: sass, Added: sass}).ChangesVerdicts() {
		t.Error("a healthy entry is worth keeping")
	}
	gap := []fatbin.Hollow{{Kernel: "k"}}
	for _, e := range []Entry{
		{Rules: policy.Rules{{Min: sm80}}}, {JIT: []archdb.Capability{90}}, {Asked: lto},
		{Hollow: gap}, {HollowAsAsked: gap}, {Missing: gap},
	} {
		if !e.ChangesVerdicts() {
			t.Errorf("%+v would be forgotten", e)
		}
	}
}
