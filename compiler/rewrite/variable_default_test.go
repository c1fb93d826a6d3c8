package rewrite

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"archc/internal/text"
)

func describeDefault(d VariableDefault) string {
	switch {
	case !d.IsGiven:
		return "none"
	case len(d.Codes) == 0:
		return "computed"
	case d.IsForNoGPU:
		return text.List(d.Codes) + " without a GPU"
	}
	return text.List(d.Codes)
}

var recipes = []struct{ text, want string }{
	{`os.environ.setdefault("X", "8.6")`, "sm_86"},
	{"os.environ.setdefault(\n    'X',\n    '7.0 Hopper',\n)", "sm_70, sm_90, compute_90"},
	{`os.environ["X"] = os.getenv("X") or "8.0+PTX"`, "sm_80, compute_80"},
	{"ARCHS = ['7.5',\n  '8.0']\nos.environ.get('X', ';'.join(ARCHS))", "sm_75, sm_80"},
	{"a = ['7.5']\nif v >= Version('12.0'):\n  a.append('9.0')\nos.environ['X'] = ' '.join(a)", "sm_75, sm_90"},
	{"def archs():\n  if cuda == '12.0':\n    return '8.9'\n  return '8.0'\nos.getenv('X', archs())", "sm_80, sm_89"},
	{"if not torch.cuda.is_available():\n  if new:\n\n    os.environ['X'] = '7.0'\n", "sm_70 without a GPU"},
	{`export X="${X:-8.0;8.6}"`, "sm_80, sm_86"},
	{"X ?= 75 80\n", "sm_75, sm_80"},
	{"if(NOT DEFINED ENV{X})\n  set(X \"9.0a\")", "sm_90a"},
	{`os.environ.setdefault("X", open("a").read())`, "computed"},
	{`os.getenv("X", "") != ""`, "none"},
	{`os.environ.get("X", None)`, "none"},
	{`# os.getenv("X", "8.0")`, "none"},
	{`if os.environ["X"] == "8.0":`, "none"},
}

func TestDefaultIn(t *testing.T) {
	for _, recipe := range recipes {
		for _, ending := range []string{"\n", "\r\n"} {
			content := strings.ReplaceAll(recipe.text+"\n", "\n", ending)
			if got := describeDefault(ReadVariableDefault(content, "X")); got != recipe.want {
				t.Errorf("%q gives %s, want %s", recipe.text, got, recipe.want)
			}
		}
	}
}

func TestNoTextHidesADefault(t *testing.T) {
	pieces := []string{
		"X", "os.getenv('X',", "(", ")", "[", "'", "\"", "\n", " ", "a = ", "a", "def a():", "8.6", "${X:-", "\xe9",
	}
	rapid.Check(t, func(t *rapid.T) {
		noise := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 20).Draw(t, "noise"), "")
		got := describeDefault(ReadVariableDefault("os.environ.setdefault('X', '7.5')\n"+noise, "X"))
		if !strings.HasPrefix(got, "sm_75") {
			t.Fatalf("got %s", got)
		}
	})
}
