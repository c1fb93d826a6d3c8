package record

import (
	"os"
	"path/filepath"
	"testing"

	"archc/internal/fix"
)

// A build folder keeps its shim, so either end of a journal may be an older archc, which knows only text.
func TestTheJournalTakesBothForms(t *testing.T) {
	path := filepath.Join(t.TempDir(), "journal")
	if err := os.WriteFile(path, []byte(`{"dir":"/w","notes":["old"],"error":"refused"}`+"\n{cut off\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	t.Setenv(JournalVariable, path)
	message := fix.Message{Text: "two\nlines", Fix: fix.Advise("mend it")}
	Tell(Event{Warnings: []fix.Message{message}, Refusal: &message})
	events := Journal(path)
	if len(events) != 2 {
		t.Fatalf("%+v", events)
	}
	if old := events[0]; old.Warnings[0].Text != "old" || old.Refusal.Text != "refused" {
		t.Errorf("%+v", old)
	}
	if e := events[1]; e.Warnings[0] != message || *e.Refusal != message || e.Notes[0] != message.String() || e.Error != message.String() {
		t.Errorf("%+v", e)
	}
}
