// Package collector runs the real OpenTelemetry Collector on loopback, and counts traces through it.
package collector

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/proof-of-teeth/teeth/clusters/scratch"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// runLimit is only ever reached by a fault.
const runLimit = 2 * time.Minute

// Collector is a Collector's program. It is for one goroutine at a time.
type Collector struct {
	// Version is what the program reports.
	Version string
	dir     *scratch.Dir
	program string
}

// Open asks the program for its version.
func Open(ctx context.Context, program string) (*Collector, error) {
	program, err := exec.LookPath(program)
	if err == nil {
		program, err = filepath.Abs(program)
	}
	if err != nil {
		return nil, fmt.Errorf("finding the Collector: %w", err)
	}
	said, err := exec.CommandContext(ctx, program, "--version").Output()
	_, version, named := strings.Cut(strings.TrimSpace(string(said)), " version ")
	if err != nil || !named {
		return nil, fmt.Errorf("%s --version does not answer as a Collector does: %q", program, said)
	}
	c := &Collector{Version: version}
	if c.dir, err = scratch.New("", "teeth-"); err != nil {
		return nil, err
	}
	if c.program, err = c.dir.Launcher(program); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// Close removes the Collector's files.
func (c *Collector) Close() { c.dir.Close() }

// command gives the program no environment but env, so that a verdict never depends on the user's shell.
func (c *Collector) command(ctx context.Context, config *source.Node, env []string, args ...string) (*exec.Cmd, error) {
	cmd := exec.CommandContext(ctx, c.program, append(args, "--config=config.json")...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = c.dir.Path, append([]string{"PATH=/usr/bin:/bin"}, env...), scratch.OwnGroup()
	return cmd, os.WriteFile(filepath.Join(c.dir.Path, "config.json"), []byte(config.Compact()), 0o600)
}

// Validate returns the Collector's objection to a configuration, which is empty if it has none.
func (c *Collector) Validate(ctx context.Context, config *source.Node, env []string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, runLimit)
	defer cancel()
	cmd, err := c.command(ctx, config, env, "validate")
	if err != nil {
		return "", err
	}
	said, err := cmd.CombinedOutput()
	if cmd.Process != nil {
		c.dir.Forget(cmd.Process)
	}
	if err == nil {
		return "", nil
	}
	// A crash or a kill is no objection.
	if _, objection, found := strings.Cut("\n"+string(said), "\nError: "); found && cmd.ProcessState.ExitCode() == 1 {
		return strings.Join(strings.Fields(objection), " "), nil
	}
	return "", fmt.Errorf("the Collector could not validate: %w\n%s", err, said)
}

// Run starts the Collector, calls use once it is ready, and returns when it has
// shut down in order. By then it has exported all that it ever will.
func (c *Collector) Run(ctx context.Context, config *source.Node, env []string, use func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, runLimit)
	defer cancel()
	cmd, err := c.command(ctx, config, env)
	if err != nil {
		return err
	}
	output, err := cmd.StderrPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	defer c.dir.Forget(cmd.Process)
	var tail scratch.Tail
	ready := false
	for lines := bufio.NewScanner(io.TeeReader(output, &tail)); !ready && lines.Scan(); {
		ready = strings.Contains(lines.Text(), "Everything is ready")
	}
	drained := make(chan struct{})
	go func() { _, _ = io.Copy(&tail, output); close(drained) }()
	if err = errors.New("it never became ready"); ready {
		err = use(ctx)
	}
	_ = cmd.Process.Signal(syscall.SIGTERM)
	<-drained
	if err := errors.Join(err, cmd.Wait()); err != nil {
		return fmt.Errorf("running the Collector: %w; its last output was:\n%s", err, &tail)
	}
	return nil
}
