// Package formats writes the reports that are drawn from the evidence.
package formats

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"

	"github.com/proof-of-teeth/teeth/reports"
	"github.com/proof-of-teeth/teeth/reports/attest"
	"github.com/proof-of-teeth/teeth/reports/page"
	"github.com/proof-of-teeth/teeth/reports/terminal"
)

// Format is one way to show the evidence. One without a File is only ever printed.
type Format struct {
	Name, File string
	Write      func(io.Writer, *reports.Evidence) error
}

// All is every format.
var All = []Format{
	{"terminal", "", terminal.Write},
	{"github", "", WriteAnnotations},
	{"html", "report.html", page.Write},
	{"junit", "junit.xml", writeJUnit},
	{"sarif", "results.sarif", writeSARIF},
	{"markdown", "summary.md", writeMarkdown},
	{"in-toto", attest.StatementFile, attest.WriteStatement},
}

// Save replaces the evidence and the reports in a folder, each in one step. After an error it leaves none, lest one say pass.
func Save(ctx context.Context, e *reports.Evidence, dir string, signer *attest.Signer) error {
	err := cmp.Or(os.MkdirAll(dir, 0o755), remove(dir, attest.EnvelopeFile))
	if err == nil {
		err = cmp.Or(Render(ctx, e, dir, signer), e.Write(dir))
	}
	if err != nil {
		for _, f := range append(slices.Clip(All), Format{File: reports.EvidenceFile}, Format{File: attest.EnvelopeFile}) {
			_ = remove(dir, f.File) // the first error says it all
		}
	}
	return err
}

// Render writes the reports, and signs the statement unless signer is nil.
func Render(ctx context.Context, e *reports.Evidence, dir string, signer *attest.Signer) error {
	all := All
	if signer != nil {
		all = append(slices.Clip(all), Format{File: attest.EnvelopeFile, Write: func(w io.Writer, e *reports.Evidence) error { return signer.WriteEnvelope(ctx, w, e) }})
	}
	for _, f := range all {
		if f.File == "" {
			continue
		}
		var text bytes.Buffer
		if err := f.Write(&text, e); err != nil {
			return fmt.Errorf("%s: %w", f.File, err)
		}
		if err := renameio.WriteFile(filepath.Join(dir, f.File), text.Bytes(), 0o644, renameio.WithTempDir(dir)); err != nil {
			return err
		}
	}
	return nil
}

func remove(dir, file string) error {
	if file == "" {
		return nil
	}
	if err := os.Remove(filepath.Join(dir, file)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
