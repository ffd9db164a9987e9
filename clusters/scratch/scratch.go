// Package scratch ties a temporary folder and the programs started from it to
// the life of this process, however that ends.
package scratch

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
)

// warden waits for its input to close, which the kernel does for a process
// that is killed. Renaming the register first turns late starters away.
const warden = `
read -r _
mv "$1/.groups" "$1/.closed"
for entry in "$1"/.closed/*; do kill -s KILL -- "-${entry##*/}"; done
rm -rf "$1" || { sleep 1; rm -rf "$1"; }
`

// launcher registers its process group. envtest also runs it with --help,
// outside any group of its own.
const launcher = `#!/bin/sh
[ "$1" = --help ] || : >%s/.groups/$$ || exit 1
exec %s "$@"
`

// Dir is a temporary folder that a warden process removes.
type Dir struct {
	Path string

	warden   *exec.Cmd
	lifeline io.Closer
	closing  sync.Once
}

// New makes a folder in parent, or among the system's temporary files if that is empty.
func New(parent, prefix string) (*Dir, error) {
	path, err := os.MkdirTemp(parent, prefix)
	if err != nil {
		return nil, err
	}
	d := &Dir{Path: path}
	if err := d.guard(); err != nil {
		_ = os.RemoveAll(path)
		return nil, fmt.Errorf("guarding %s: %w", path, err)
	}
	return d, nil
}

func (d *Dir) guard() (err error) {
	if d.Path, err = filepath.Abs(d.Path); err != nil {
		return err
	}
	if err := os.Mkdir(filepath.Join(d.Path, ".groups"), 0o700); err != nil {
		return err
	}
	d.warden = exec.Command("/bin/sh", "-c", warden, "teeth-warden", d.Path)
	d.warden.Env = []string{"PATH=/usr/bin:/bin:" + os.Getenv("PATH")}
	d.warden.SysProcAttr = OwnGroup() // out of the way of Ctrl-C
	if d.lifeline, err = d.warden.StdinPipe(); err != nil {
		return err
	}
	return d.warden.Start()
}

// OwnGroup makes a child the leader of a new process group.
func OwnGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

// Launcher returns a program to run in the place of the given one. Started
// with OwnGroup, it and its children are killed when the folder goes.
func (d *Dir) Launcher(program string) (string, error) {
	path := filepath.Join(d.Path, filepath.Base(program))
	// A child forked while the file is open for writing would make it "busy" to exec.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return path, os.WriteFile(path, fmt.Appendf(nil, launcher, quote(d.Path), quote(program)), 0o700)
}

// Forget tells the warden that a launched program has ended, since its id may be given to another.
func (d *Dir) Forget(process *os.Process) {
	_ = os.Remove(filepath.Join(d.Path, ".groups", fmt.Sprint(process.Pid)))
}

func quote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }

// Close kills the launched programs and removes the folder.
func (d *Dir) Close() {
	d.closing.Do(func() {
		_ = d.lifeline.Close()
		_ = d.warden.Wait()
		_ = os.RemoveAll(d.Path) // in case somebody killed the warden
	})
}
