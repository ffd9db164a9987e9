package reports

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/proof-of-teeth/teeth/internal/source"
)

// EvidenceFile is the name of the evidence in a report folder.
const EvidenceFile = "evidence.json"

// Text is the content of the evidence's file.
func (e *Evidence) Text() ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", " ")
	err := encoder.Encode(e)
	return text.Bytes(), err
}

// Write puts the evidence into the folder dir. The file is replaced in one step, so it is never seen half written.
func (e *Evidence) Write(dir string) error {
	text, err := e.Text()
	if err := errors.Join(err, os.MkdirAll(dir, 0o755)); err != nil {
		return err
	}
	return renameio.WriteFile(filepath.Join(dir, EvidenceFile), text, 0o644, renameio.WithTempDir(dir))
}

// Read takes the evidence from a file, or from a report folder.
func Read(name string) (*Evidence, error) {
	if info, err := os.Stat(name); err == nil && info.IsDir() {
		name = filepath.Join(name, EvidenceFile)
	}
	const cure = "name the folder that `teeth run` wrote, or its " + EvidenceFile
	raw, err := os.ReadFile(name)
	if err != nil {
		return nil, &source.Error{File: name, Problem: "cannot read the evidence: " + errors.Unwrap(err).Error(), Cure: cure}
	}
	file, err := source.NewFile(name, name, raw)
	if err != nil {
		return nil, err
	}
	e := new(Evidence)
	if err := json.Unmarshal([]byte(file.Text()), e); err != nil {
		fault := &source.Error{File: name, Line: 1, Problem: "this is no evidence: " + err.Error(), Cure: cure}
		if syntax := new(json.SyntaxError); errors.As(err, &syntax) {
			fault.Line += strings.Count(file.Text()[:syntax.Offset], "\n")
		}
		return nil, fault
	}
	switch {
	case e.Kind == "Evidence" && e.APIVersion != "teeth/v1":
		return nil, &source.Error{File: name, Line: 1, Problem: fmt.Sprintf("this evidence has the version %q", e.APIVersion), Cure: "read it with the teeth that wrote it, or a later one"}
	case e.Kind != "Evidence" || !slices.Contains([]Result{Pass, Fail, Toothless, Incomplete}, e.Result):
		return nil, &source.Error{File: name, Line: 1, Problem: "this is no evidence: it lacks `kind: Evidence` or a `result`", Cure: cure}
	}
	return e, nil
}
