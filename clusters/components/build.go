package components

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"

	"github.com/proof-of-teeth/teeth/clusters/scratch"
)

// build compiles the component's pinned modules. Go verifies each against the pinned go.sum.
func (s Store) build(ctx context.Context, c Component, dir *scratch.Dir, staged string) error {
	tool, err := exec.LookPath("go")
	if err != nil {
		return errors.New("building it needs Go on the PATH; install that from https://go.dev/dl, or see `teeth doctor`")
	}
	launcher, err := dir.Launcher(tool)
	if err != nil {
		return err
	}
	for _, p := range c.Programs {
		module := pinnedModule{dir: dir, tool: launcher, path: filepath.Join(dir.Path, p.pin)}
		if err := errors.Join(module.write(p.pin), module.addSources(p.sources)); err != nil {
			return err
		}
		if p.forPods {
			module.system = "linux"
		}
		topic := fmt.Sprintf("building %s %s", p.Name, p.Version)
		s.Progress(fmt.Sprintf("%s: %s is built once, in about %d CPU minutes", topic, c.Name, c.Minutes))
		steps := &lineCounter{report: func(lines int) {
			s.Progress(fmt.Sprintf("%s: %d modules and packages done", topic, lines))
		}}
		flags := "-s -w"
		for _, stamp := range p.stamps {
			flags += " -X '" + stamp + "'"
		}
		if err := module.run(ctx, steps, "build", "-v", "-mod=readonly", "-buildvcs=false", "-trimpath",
			"-ldflags", flags, "-o", filepath.Join(staged, p.Name), p.pkg); err != nil {
			return err
		}
	}
	return pinnedModule{dir: dir, tool: launcher, path: filepath.Join(dir.Path, "folders")}.copyFolders(ctx, c, staged)
}

func (m pinnedModule) copyFolders(ctx context.Context, c Component, staged string) error {
	if len(c.folders) == 0 {
		return nil
	}
	if c.pin == "" {
		c.pin = c.Programs[0].pin
	}
	var said strings.Builder
	if err := cmp.Or(m.write(c.pin), m.run(ctx, &said, "mod", "download", "-json", c.module+"@"+c.Version)); err != nil {
		return err
	}
	var module struct{ Dir string }
	_, answer, _ := strings.Cut(said.String(), "{")
	if err := json.NewDecoder(strings.NewReader("{" + answer)).Decode(&module); err != nil {
		return fmt.Errorf("finding %s: %w", c.module, err)
	}
	for name, folder := range c.folders {
		if err := os.CopyFS(filepath.Join(staged, name), os.DirFS(filepath.Join(module.Dir, folder))); err != nil {
			return err
		}
	}
	return nil
}

// pinnedModule is a pin written out as a Go module.
type pinnedModule struct {
	dir        *scratch.Dir
	tool, path string
	// system is what it is built for, if not this machine's.
	system string
}

func (m pinnedModule) write(pin string) error {
	return errors.Join(
		os.MkdirAll(m.path, 0o700),
		os.WriteFile(filepath.Join(m.path, "go.mod"), pinFile(pin+".mod"), 0o600),
		os.WriteFile(filepath.Join(m.path, "go.sum"), pinFile(pin+".sum"), 0o600),
		os.WriteFile(filepath.Join(m.path, "main.go"), mainFile(pin), 0o600),
	)
}

func (m pinnedModule) addSources(sources fs.FS) error {
	if sources == nil {
		return nil
	}
	return os.CopyFS(filepath.Join(m.path, "fixtures"), sources)
}

func (m pinnedModule) run(ctx context.Context, output io.Writer, args ...string) error {
	var tail scratch.Tail
	cmd := exec.CommandContext(ctx, m.tool, args...)
	cmd.Dir = m.path
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOWORK=off", "GOOS="+cmp.Or(m.system, runtime.GOOS), "GOARCH="+runtime.GOARCH, "GOTMPDIR="+m.dir.Path)
	cmd.Stdout = io.MultiWriter(output, &tail)
	cmd.Stderr = cmd.Stdout
	cmd.SysProcAttr = scratch.OwnGroup()
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	if err := cmd.Start(); err != nil {
		return err
	}
	defer m.dir.Forget(cmd.Process)
	if err := cmd.Wait(); err != nil {
		return fmt.Errorf("go %s %s: %w\n%s", args[0], args[len(args)-1], err, strings.TrimSpace(tail.String()))
	}
	return nil
}

// lineCounter reports how many lines have passed.
type lineCounter struct {
	lines  int
	report func(lines int)
}

func (c *lineCounter) Write(p []byte) (int, error) {
	c.lines += bytes.Count(p, []byte("\n"))
	c.report(c.lines)
	return len(p), nil
}
