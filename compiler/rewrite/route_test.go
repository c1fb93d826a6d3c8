package rewrite

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestChoose(t *testing.T) {
	same := func(*RouteFacts) {}
	reached := map[RouteReason]bool{ReasonRefused: true, ReasonUnknownPlan: true} // only nvcc can tell
	for _, c := range []struct {
		line     string
		change   func(*RouteFacts)
		want     string
		bypasses bool
	}{
		{"-c k.cu", same, "pipeline one-source", false},
		{"-c k.cu", func(f *RouteFacts) { f.Disabled = true }, "plain disabled", true},
		{"-c k.cu", func(f *RouteFacts) { f.Nested = true }, "plain nested", true},
		{"-c k.cu", func(f *RouteFacts) { f.HasTargets = false }, "plain no-targets", false},
		{"--version", same, "plain question", true},
		{"--version", func(f *RouteFacts) { f.Unreadable = true }, "plain unreadable", false},
		{"-ptx k.cu", same, "plain no-fatbin", true},
		{"-c main.cpp", same, "plain no-device-code", true},
		{"-c CMakeFiles/CMakeTmp/src.cu", same, "plain probe", true},
		{"-c conftest.cu", same, "plain probe", true},
		{"/tmp/tmpab12cd34/test.cu -o test.out", same, "plain probe", true},
		{"a.o b.o", func(f *RouteFacts) { f.HostLink = true }, "plain host-link", false},
		{"-E k.cu", same, "plain no-fatbin", true},
		{"-E k.cu", func(f *RouteFacts) { f.AskedByCcache = true }, "cache ccache-asks", false},
		{"-E conftest.cu", func(f *RouteFacts) { f.AskedByCcache = true }, "plain no-fatbin", true},
		{"-c k.cu", func(f *RouteFacts) { f.Cacheable, f.Pipeline = true, false }, "cache launcher", false},
		{"-c k.cu --dryrun", same, "whole dry-run", false},
		{"--run k.cu", same, "whole runs-program", false},
		{"-c k.cu", func(f *RouteFacts) { f.Pipeline = false }, "whole pipeline-off", false},
		{"-c a.cu b.cu", same, "whole not-one-source", false},
		{"-dlink a.o", same, "whole not-one-source", false},
		{"-c k.cu -v", same, "whole reports-steps", false},
		{"-c k.cu", func(f *RouteFacts) { f.SpecialFile = true }, "whole special-file", false},
		{"-c k.cu", func(f *RouteFacts) { f.Wrapper = true }, "whole wrapper", false},
	} {
		f := RouteFacts{Line: parseLine(t, c.line), HasTargets: true, Pipeline: true}
		c.change(&f)
		r := ChooseRoute(f)
		reached[r.Reason] = true
		_, bypasses := BypassRoute(f)
		if fmt.Sprint(r.Way, " ", r.Reason) != c.want || r.Why == "" || bypasses != c.bypasses {
			t.Errorf("%s: got %+v, bypassing %v; want %s", c.line, r, bypasses, c.want)
		}
	}
	if len(reached) != len(routes) {
		t.Errorf("only %v are tested", reached)
	}
}

func TestTheManualListsEveryReason(t *testing.T) {
	page, err := os.ReadFile("../../docs/reference.md")
	if err != nil {
		t.Fatal(err)
	}
	for reason := range routes {
		if !strings.Contains(string(page), "`"+string(reason)+"`") {
			t.Errorf("%s is missing", reason)
		}
	}
}
