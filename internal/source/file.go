// Package source holds the user's files as trees that remember where each
// value was written, so that errors, mutants and diffs can point at it.
package source

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// File is one input file.
type File struct {
	// Name is relative to the suite file, and so the same on every machine.
	Name string
	// Shown is the path that the user can open from where they ran the command.
	Shown string
	// Digest is the SHA-256 of the bytes as they were read.
	Digest string

	text    string
	parsed  bool
	secrets []span
	// origins is set for what a template rendered, and holds where each line was written.
	origins []origin
}

// span is a range of bytes in a file's text.
type span struct{ start, end int }

// NewFile decodes raw, the content of the file called name.
func NewFile(name, shown string, raw []byte) (*File, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), raw)
	if err != nil {
		return nil, &Error{File: shown, Line: 1, Problem: err.Error(), Cure: "save the file as UTF-8"}
	}
	sum := sha256.Sum256(raw)
	return &File{
		Name:   name,
		Shown:  shown,
		Digest: "sha256:" + hex.EncodeToString(sum[:]),
		text:   strings.ReplaceAll(string(text), "\r\n", "\n"),
	}, nil
}

// File is the file in which the node is written, or nil.
func (n *Node) File() *File { return n.file }

// Text is the file's content, secrets included.
func (f *File) Text() string { return f.text }

// Redacted is the file's content without its secrets. It is empty for a file
// that is not YAML, since nothing tells which parts of that are secret.
func (f *File) Redacted() string {
	if !f.parsed {
		return ""
	}
	return unmask(f.masked())
}

// Redaction stands in for a secret.
const Redaction = "REDACTED"

var maskRun = regexp.MustCompile("\x00+")

// masked blanks the secrets out and keeps every offset and line valid.
func (f *File) masked() string {
	text := []byte(f.text)
	for _, s := range f.secrets {
		for i := s.start; i < s.end; i++ {
			if text[i] != '\n' && (text[i] != ' ' || text[i-1] == 0) {
				text[i] = 0
			}
		}
	}
	return string(text)
}

func unmask(text string) string { return maskRun.ReplaceAllString(text, Redaction) }

// Position is a line of a file, as the evidence names it.
type Position struct {
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
}

func (p Position) String() string { return fmt.Sprintf("%s:%d", p.File, p.Line) }
