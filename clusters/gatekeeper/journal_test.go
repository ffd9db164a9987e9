package gatekeeper

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestJournalKeepsMessagesWhole(t *testing.T) {
	const start, fields = "2026-01-02T03:04:05.678Z\tinfo\twebhook\t", "\t{\"event_type\": \"violation\", \"constraint_name\": \"c\"}\n"
	messages := []string{"plain", "", "two\nlines\n", "word\tafter a tab", "JSON\t{\"event_type\": \"other\"}\nand more"}
	text := "2026-01-02T03:04:05.678Z\terror\tcontroller\tfailed\t{\"error\": \"x\"}\nmain.main\n\tmain.go:1\n"
	for _, message := range messages {
		text += start + message + fields
	}
	// The log may be read at any point of its growth.
	for cut := range len(text) {
		j := &journal{path: filepath.Join(t.TempDir(), "log")}
		var got []string
		for _, written := range []string{text[:cut], text} {
			if err := os.WriteFile(j.path, []byte(written), 0o600); err != nil {
				t.Fatal(err)
			}
			records, err := j.next()
			if err != nil {
				t.Fatal(err)
			}
			for _, r := range records {
				if r.Event == violationEvent {
					got = append(got, r.Message)
				}
			}
		}
		if !slices.Equal(got, messages) {
			t.Fatalf("read first at byte %d: %q", cut, got)
		}
	}
}
