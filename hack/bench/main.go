// Command bench measures bin/teeth on Linux, and prints the figures of
// docs/performance.md. Name some measurements as arguments to take only those.
package main

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"slices"
)

// measurement prints its figures. It may use dir as it likes.
type measurement struct {
	name string
	take func(ctx context.Context, dir string) error
}

var measurements = []measurement{
	{"provenance", provenance},
	{"watch", watch},
	{"isolation", isolation},
	{"kind", kind},
	{"baseline", baseline},
	{"batches", batches},
	{"offline", offline},
	{"scale", scale},
}

func main() {
	fmt.Printf("on %d cores\n", runtime.NumCPU())
	failed := false
	for _, m := range measurements {
		if len(os.Args) > 1 && !slices.Contains(os.Args[1:], m.name) {
			continue
		}
		fmt.Println(m.name)
		if err := m.run(); err != nil {
			fmt.Println("  not measured:", err)
			failed = true
		}
	}
	if failed {
		os.Exit(1)
	}
}

func (m measurement) run() error {
	dir, err := os.MkdirTemp("", "teeth-bench-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	return m.take(context.Background(), dir)
}

func figure(what, format string, args ...any) {
	fmt.Printf("  %-52s %s\n", what, fmt.Sprintf(format, args...))
}
