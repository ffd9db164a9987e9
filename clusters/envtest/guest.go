package envtest

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/proof-of-teeth/teeth/clusters/scratch"
)

// Guest is a program that stays with a server from one suite to the next.
type Guest interface {
	// Clear makes it forget the last suite.
	Clear(ctx context.Context) error
}

// Venue is where a server's guests run. They share the API server's loopback, and have teeth's folders.
type Venue interface {
	// Folder makes a new folder that goes with the server.
	Folder(prefix string) (string, error)
	// Port returns a port of 127.0.0.1 on which a guest can listen, and teeth can reach it.
	Port() (int, error)
	// Listen opens a port of 127.0.0.1 on which the server and its guests can reach teeth.
	Listen() (net.Listener, error)
	// Kubeconfig is one with which a guest acts as the given user.
	Kubeconfig(name string, groups []string) ([]byte, error)
	// Launch starts a program in its home. The channel is closed when it has gone.
	Launch(ctx context.Context, command Command) (kill func(), gone <-chan struct{}, err error)
}

// Command is a program to start, with no environment but the given one.
type Command struct {
	Program, Home string
	Args, Env     []string
	Output        io.Writer
}

// Process is a program that runs beside the API server.
type Process struct {
	killed atomic.Bool
	kill   func()
	gone   <-chan struct{}
}

// Run starts a program in a folder of its own. Its end, unless by Kill, is the server's too.
// Its output also goes to log, if that is not nil.
func (s *Server) Run(ctx context.Context, program string, args, env []string, log io.Writer) (*Process, error) {
	name := filepath.Base(program)
	home, err := s.Folder(name)
	if err != nil {
		return nil, err
	}
	var tail scratch.Tail
	command := Command{Program: program, Home: home, Args: args, Env: append([]string{"HOME=" + home, "TMPDIR=" + home}, env...), Output: &tail}
	if log != nil {
		command.Output = io.MultiWriter(&tail, log)
	}
	p := new(Process)
	if p.kill, p.gone, err = s.Launch(ctx, command); err != nil {
		return nil, fmt.Errorf("starting %s: %w", name, err)
	}
	s.processes = append(s.processes, p)
	go func() {
		if <-p.gone; !p.killed.Load() {
			s.died(&Crash{Program: name, Output: tail.String()})
		}
	}()
	return p, nil
}

// Kill returns when the program has gone.
func (p *Process) Kill() {
	select {
	case <-p.gone:
	default:
		p.killed.Store(true)
		p.kill()
		<-p.gone
	}
}

// Dismiss kills every guest's programs.
func (s *Server) Dismiss() {
	for _, p := range s.processes {
		p.Kill()
	}
}

// AfterStop calls release once the server has stopped or died.
func (s *Server) AfterStop(release func()) { context.AfterFunc(s.alive, release) }

// KubeconfigFor writes a kubeconfig for the given user, and returns its path.
func (s *Server) KubeconfigFor(name string, groups ...string) (string, error) {
	content, err := s.Kubeconfig(name, groups)
	if err != nil {
		return "", err
	}
	folder, err := s.Folder("user")
	if err != nil {
		return "", err
	}
	path := filepath.Join(folder, "kubeconfig")
	return path, os.WriteFile(path, content, 0o600)
}
