package gate

import (
	"fmt"
	"strings"
	"testing"

	"archc/archdb"
	"archc/internal/fatbin"
	"archc/internal/policy"
	"archc/internal/record"
)

// candidate holds one container for each letter.
func candidate(path string, role Role, letters string) Candidate {
	c := Candidate{Path: path, Role: role, IsObject: strings.HasSuffix(path, ".o")}
	for _, letter := range letters {
		c.Hashes = append(c.Hashes, fatbin.Hash(letter))
	}
	return c
}

func TestSelect(t *testing.T) {
	type files = []Candidate
	opaque := Candidate{Path: "lto.o", Role: Part, IsObject: true, IsOpaque: true}
	for name, c := range map[string]struct {
		judged   string // the containers of what the build surely made
		rest     files
		packages bool
		want     string // to judge, and left out
	}{
		"an object that went into a library": {
			"ab", files{candidate("a.o", Part, "a"), candidate("b.o", Older, "b")}, false, "[] []",
		},
		"one that went into none":          {"a", files{candidate("b.o", Part, "b")}, false, "[b.o] []"},
		"an older one that went into none": {"a", files{candidate("b.o", Older, "b")}, false, "[] [b.o]"},
		"older ones are all that there is": {
			"", files{
				candidate("a.o", Older, "a"), candidate("b.o", Older, "b"), candidate(".x/a.so", Older, "a"),
			}, false, "[.x/a.so b.o] []",
		},
		"older ones beside a new one": {
			"", files{candidate("a.o", Older, "a"), candidate("b.o", Part, "b")}, false, "[b.o] [a.o]",
		},
		"libraries near the shim's object": {
			"", files{
				candidate("a.o", Part, "a"), candidate("a.so", Nearby, "az"), candidate("a.a", Nearby, "a"),
			}, false, "[a.so a.a] []",
		},
		"another build's library near it": {
			"", files{candidate("a.o", Part, "a"), candidate("z.so", Nearby, "z")}, false, "[a.o] []",
		},
		"objects do not stand in for a package":  {"", files{candidate("a.o", Part, "a")}, true, "[] []"},
		"what a package's build left outside it": {"a", files{candidate("b.cubin", Part, "b")}, true, "[b.cubin] []"},
		"the host's LTO, linked":                 {"a", files{opaque}, false, "[] []"},
		"the host's LTO, alone":                  {"", files{opaque}, false, "[lto.o] []"},
		"a damaged object": {
			"a", files{{Path: "x.o", Role: Part, IsBroken: true}}, false, "[x.o] []",
		},
	} {
		judged := map[fatbin.Hash]bool{}
		for _, h := range candidate("", Made, c.judged).Hashes {
			judged[h] = true
		}
		judge, older := Select(Choice{Candidates: c.rest, Judged: judged, HoldsCode: c.judged != "",
			Events: []record.Event{{}}, OnlyPackages: c.packages})
		if got := fmt.Sprint(judge, older); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestAFloorExemptsOnlyWhatAnotherCopyServes(t *testing.T) {
	module := func(floor archdb.Capability) record.Entry {
		return record.Entry{Source: "k.cu", Rules: policy.Rules{{Min: floor.Plain(), Implied: true}}}
	}
	t4 := ran("make").Targets
	if got := Unserved([]record.Entry{module(75), module(86)}, t4); got != nil {
		t.Errorf("with a module for the target: %v", got)
	}
	if got := Unserved([]record.Entry{module(86), {Source: "other.cu"}}, t4); fmt.Sprint(got) != "[k.cu]" {
		t.Errorf("with none: %v", got)
	}
}

func TestGoneSources(t *testing.T) {
	events := []record.Event{
		{
			Entries: []record.Entry{{Source: "a.cu", Hash: "old"}, {Source: "b.cu", Hash: "b"}},
		}, {Entries: []record.Entry{{Source: "a.cu", Hash: "a"}}},
	}
	if got := GoneSources(events, map[fatbin.Hash]bool{"a": true}); fmt.Sprint(got) != "[b.cu]" {
		t.Error(got)
	}
}
