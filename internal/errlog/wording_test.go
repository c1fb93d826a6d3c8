package errlog

import (
	"slices"
	"strings"
	"testing"
)

func TestAChoiceTakesTheFirstAlternativeThatApplies(t *testing.T) {
	known := map[string]string{"sm": "86", "torch": "2.10.0", "gcc": "13", "nvcc:gcc": "12"}
	f := filler{
		valueOf: func(gap string) string { return known[gap] },
		isOn:    func(platform string) bool { return platform == "docker build" },
	}
	for w, want := range map[wording]string{
		"<<{gpu}||sm_{sm}||any>>":                      "sm_86",
		"a<<{if docker build} build||{sm}>>":           "a build",
		"<<{if wsl}WSL||{if not wsl}Linux>>":           "Linux",
		"<<{if docker build}{if wsl}both||one>>":       "one",
		"<<{if docker build}{gpu}||no GPU>>":           "no GPU",
		"<<{if sm < 86}old||{if sm >= 86}new>>":        "new",
		"<<{if torch < 2.9}old||new>>":                 "new",
		"<<{if gcc < nvcc:gcc}fits||too new>>":         "too new",
		"<<{if nvcc < 13}old||{if nvcc >= 13}new||?>>": "?",
		"<<{if has nvcc}nvcc||{if has gcc}GCC>>":       "GCC",
		"<<{if wsl}run <it>>>":                         "",
		"none<<{if wsl} here>>":                        "none",
	} {
		if got, isWhole := w.filledBy(f); got != want || !isWhole {
			t.Errorf("%s gives %q, want %q", w, got, want)
		}
	}
}

func TestAWordingThatCannotWorkIsRefused(t *testing.T) {
	for _, s := range []string{
		"for {gpus}", "GCC {nvcc:clang}", "<<{if gpus < 80}old>>", "<<{if gcc < nvcc:clang}old>>", "{if wsl}no choice",
		"<<{if has gpus}some>>",
	} {
		if new(wording).UnmarshalText([]byte(s)) == nil {
			t.Errorf("%q is taken", s)
		}
	}
}

// A mistyped comparison is read as a platform's name, so this finds those too.
func TestConditionsNameOnlyPlatforms(t *testing.T) {
	names := platformNames()
	var all []wording
	for _, s := range signatures() {
		all = append(all, s.Cause, s.Cleared, s.Fix, s.Command, s.Still, s.ByHand)
	}
	for _, p := range platforms().Platform {
		for _, a := range p.Answers {
			all = append(all, a.Fix, a.Command, a.Besides)
		}
		for _, words := range p.Says {
			all = append(all, words)
		}
	}
	for _, w := range all {
		for _, c := range conditionsIn(string(w)) {
			if c.platform != "" && !slices.Contains(names, c.platform) {
				t.Errorf("%q asks for %q, and the platforms are %s", w, c.platform, strings.Join(names, ", "))
			}
		}
	}
}
