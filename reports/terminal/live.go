package terminal

import (
	"fmt"
	"io"
	"strings"

	"github.com/proof-of-teeth/teeth/reports"
)

func (p *page) concerns(live *reports.Live) {
	if live == nil {
		return
	}
	for _, c := range live.Concerns {
		p.name = c.Subject
		p.item(string(c.Topic), reports.Position{}, c.Text)
	}
}

// WriteIntent prints the roles as YAML that is ready to apply, and the rest as its comments.
func WriteIntent(w io.Writer, intent *reports.Intent) error {
	var text strings.Builder
	section := func(title string, lines []string) {
		fmt.Fprintf(&text, "# %s\n", title)
		for _, line := range lines {
			fmt.Fprintf(&text, "#   %s\n", strings.ReplaceAll(line, "\n", " "))
		}
	}
	if len(intent.Creates) == 0 {
		section("Nothing is created. Every request is a dry run or a read.", nil)
	} else {
		section("These are created, and deleted again. Every other request is a dry run or a read.", intent.Creates)
	}
	if len(intent.Missing) > 0 {
		section("Of the rights below, the context's user lacks:", intent.Missing)
	}
	_, err := io.WriteString(w, Plain(text.String()+intent.Roles))
	return err
}
