package terminal

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"
)

// Progress shows what a run is doing: in one line that is redrawn, or in a log a line at a time.
type Progress struct {
	out *os.File
	// width is zero if out is no terminal.
	width int

	mu    sync.Mutex
	shown time.Time
	topic string
}

// NewProgress returns a Progress that writes to out.
func NewProgress(out *os.File) *Progress {
	width, _, _ := term.GetSize(int(out.Fd()))
	return &Progress{out: out, width: width}
}

// Show reports a step. The text before its first colon is its topic: a log
// gets each new topic, and otherwise a line every few seconds.
func (p *Progress) Show(step string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	step = strings.Join(strings.Fields(Plain(step)), " ")
	topic, _, _ := strings.Cut(step, ":")
	switch {
	case p.width > 0:
		_, _ = fmt.Fprintf(p.out, "\r\x1b[K%.*s", p.width-1, step)
	case time.Since(p.shown) > 10*time.Second, topic != p.topic && time.Since(p.shown) > 2*time.Second:
		_, _ = fmt.Fprintln(p.out, step)
		p.shown, p.topic = time.Now(), topic
	}
}

// Clear takes the line off the terminal.
func (p *Progress) Clear() {
	if p.width > 0 {
		p.Show("")
	}
}
