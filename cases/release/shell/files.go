package shell

import (
	"context"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/interp"
)

// runnerFiles are the variables that name the files through which a step talks to the runner.
var runnerFiles = []string{"GITHUB_OUTPUT", "GITHUB_ENV", "GITHUB_STEP_SUMMARY", "GITHUB_PATH", "GITHUB_STATE"}

// Provides reports whether the interpreter sets the variable itself.
func Provides(name string) bool {
	return slices.Contains(runnerFiles, name) || slices.Contains([]string{"BASH_REMATCH", "REPLY", "MAPFILE", "IFS", "OPTARG", "LINENO"}, name)
}

// file is a file in memory.
type file struct {
	machine *machine
	data    []byte
}

func (f *file) Write(p []byte) (int, error) {
	f.machine.mu.Lock()
	f.data = append(f.data, p...)
	size := len(f.data)
	f.machine.mu.Unlock()
	if size > mostBytes {
		return 0, f.machine.exceed(tooMuchText)
	}
	return len(p), nil
}

// handle is an open file.
type handle struct {
	io.Reader
	io.Writer
}

func (handle) Close() error { return nil }

func (m *machine) open(ctx context.Context, name string, flag int, _ os.FileMode) (io.ReadWriteCloser, error) {
	switch name {
	case "/dev/null", "/dev/stderr":
		return handle{strings.NewReader(""), io.Discard}, nil
	case "/dev/stdout":
		return handle{strings.NewReader(""), interp.HandlerCtx(ctx).Stdout}, nil
	case "":
		return nil, &os.PathError{Op: "open", Err: os.ErrNotExist}
	}
	m.mu.Lock()
	f := m.files[name]
	if f == nil && flag&os.O_CREATE != 0 || flag&os.O_TRUNC != 0 {
		f = &file{machine: m}
		m.files[name] = f
	}
	var content string
	if f != nil {
		content = string(f.data)
	}
	m.mu.Unlock()
	if f == nil {
		return nil, m.unseen(name)
	}
	return handle{strings.NewReader(content), f}, nil
}

// isLog reports whether nothing can read back what is written to w.
func (m *machine) isLog(w io.Writer) bool {
	if h, opened := w.(handle); opened {
		w = h.Writer
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	return w == m.log || w == io.Discard || w == (complaints{m}) || w == m.files["/GITHUB_STEP_SUMMARY"]
}

// assignments reads the runner's format: name=value, or name<<END with lines up to END.
func assignments(text string) map[string]string {
	values := map[string]string{}
	for lines := strings.Split(text, "\n"); len(lines) > 0; {
		line := lines[0]
		lines = lines[1:]
		name, end, block := strings.Cut(line, "<<")
		if !block || strings.Contains(name, "=") {
			if name, value, found := strings.Cut(line, "="); found {
				values[name] = value
			}
			continue
		}
		length := 0
		for length < len(lines) && lines[length] != end {
			length++
		}
		values[name], lines = strings.Join(lines[:length], "\n"), lines[min(length+1, len(lines)):]
	}
	return values
}

var setOutput = regexp.MustCompile(`(?m)^::set-output name=([\w-]+)::(.*)$`)

func legacyOutputs(log string) string {
	var b strings.Builder
	for _, match := range setOutput.FindAllStringSubmatch(log, -1) {
		b.WriteString(match[1] + "=" + match[2] + "\n")
	}
	return b.String()
}
