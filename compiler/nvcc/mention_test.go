package nvcc

import "testing"

func TestMentionIn(t *testing.T) {
	for value, want := range map[string][2]string{ // the path, and the value with @ in its place
		`nvcc`:                          {"nvcc", "@"},
		`"/my cuda/bin/nvcc" -w`:        {"/my cuda/bin/nvcc", "@ -w"},
		`ccache  '/a;b/nvcc' -DA="x\y"`: {"/a;b/nvcc", `ccache  @ -DA="x\y"`},
		`/my\ cuda/nvcc;-w`:             {"/my cuda/nvcc", "@;-w"},
		"/caf\xe9/nvcc -w":              {"/caf\xe9/nvcc", "@ -w"},
		`clang++ -x cuda`:               {},
		`"/unclosed/nvcc`:               {},
		``:                              {},
	} {
		var got [2]string
		if m, ok := MentionIn(value); ok {
			got = [2]string{m.Path, value[:m.Start] + "@" + value[m.End:]}
		}
		if got != want {
			t.Errorf("%s: got %q", value, got)
		}
	}
}
