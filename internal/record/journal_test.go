package record

import (
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"archc/internal/fix"
)

func openJournal(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "journal")
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	t.Setenv(JournalVariable, path)
	return path
}

func TestAnEventComesBackWhole(t *testing.T) {
	// A build folder keeps its shim, so a journal may have lines from an older archc, with keys that are gone.
	path := openJournal(t, `{"dir":"/w","warnings":[{"text":"old"}],"notes":["old"],"error":""}`+"\n{cut off\n")
	message := fix.Problem{Text: "two\nlines", Fix: fix.Advise("do this")}
	const notUTF8 = "/w/caf\xe9.cu"
	Tell(Event{
		Sources: []string{notUTF8}, Entries: []Entry{{Source: notUTF8}},
		Warnings: []fix.Problem{message}, Refusal: &message,
	})
	events := Journal(path)
	if len(events) != 2 || events[0].Warnings[0].Text != "old" {
		t.Fatalf("%+v", events)
	}
	e := events[1]
	if e.Warnings[0] != message || *e.Refusal != message || e.Sources[0] != notUTF8 || e.Entries[0].Source != notUTF8 {
		t.Errorf("%+v", e)
	}
}

func TestJoinKeepsWhatEachStepNeeds(t *testing.T) {
	run := []Step{{Name: "cicc"}, {Name: "ptxas", Needs: []int{0}}}
	want := []Step{run[0], {Name: "ptxas", Needs: []int{0}}, run[0], {Name: "ptxas", Needs: []int{2}}}
	if got := Join(run, run); !reflect.DeepEqual(got, want) {
		t.Errorf("%+v", got)
	}
}

func TestShimsSayEachMessageOnce(t *testing.T) {
	t.Setenv(JournalVariable, "")
	for range 2 {
		if !ClaimMessage("a") || RunPrintsWarnings() {
			t.Error("without archc run, a shim does not speak for itself")
		}
	}
	remove := ShareMessages(openJournal(t, ""))
	got := []bool{ClaimMessage("a"), ClaimMessage("a"), ClaimMessage("b"), RunPrintsWarnings()}
	if !reflect.DeepEqual(got, []bool{true, false, true, true}) {
		t.Error(got)
	}
	if remove(); RunPrintsWarnings() {
		t.Error("the folder of messages stays")
	}
}
