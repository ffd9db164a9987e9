package formats

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/proof-of-teeth/teeth/reports"
	"github.com/proof-of-teeth/teeth/reports/internal/attention"
	"github.com/proof-of-teeth/teeth/reports/terminal"
)

var (
	commandData     = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	commandProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// WriteAnnotations prints the workflow commands of GitHub Actions.
func WriteAnnotations(w io.Writer, e *reports.Evidence) error {
	var text strings.Builder
	all := attention.All(e)
	for _, item := range all[:min(len(all), mostRows)] {
		properties := "title=" + commandProperty.Replace(item.Heading())
		if item.File != "" {
			properties = fmt.Sprintf("file=%s,line=%d,%s", commandProperty.Replace(item.File), max(1, item.Line), properties)
		}
		fmt.Fprintf(&text, "::%s %s::%s\n", item.Severity, properties, commandData.Replace(cmp.Or(item.Detail, item.Title)))
	}
	_, err := io.WriteString(w, terminal.Plain(text.String()))
	return err
}

// Muted keeps GitHub Actions from taking anything that write prints for a command.
func Muted(w io.Writer, write func() error) error {
	token := rand.Text()
	_, before := fmt.Fprintf(w, "::stop-commands::%s\n", token)
	err := write()
	_, after := fmt.Fprintf(w, "::%s::\n", token)
	return errors.Join(before, err, after)
}
