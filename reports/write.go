package reports

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// EvidenceFile is the name of the evidence in a report folder.
const EvidenceFile = "evidence.json"

// Write puts the evidence into the folder dir. The file is replaced in one step, so it is never seen half written.
func (e *Evidence) Write(dir string) error {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", " ")
	if err := encoder.Encode(e); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return renameio.WriteFile(filepath.Join(dir, EvidenceFile), text.Bytes(), 0o644, renameio.WithTempDir(dir))
}
