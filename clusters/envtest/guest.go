package envtest

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"syscall"

	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/proof-of-teeth/teeth/clusters/scratch"
)

// Guest is a program that stays with a server from one suite to the next.
type Guest interface {
	// Clear makes it forget the last suite.
	Clear(ctx context.Context) error
}

// Process is a program that runs beside the API server.
type Process struct {
	pid    int
	killed atomic.Bool
	gone   chan struct{}
}

// Run starts a program in a folder of its own, which is also its home, and with
// no environment but the given one. Its end, unless by Kill, is the server's too.
// Its output also goes to log, if that is not nil.
func (s *Server) Run(program string, args, env []string, log io.Writer) (*Process, error) {
	launcher, err := s.dir.Launcher(program)
	if err != nil {
		return nil, err
	}
	name := filepath.Base(program)
	home, err := s.Folder(name)
	if err != nil {
		return nil, err
	}
	var tail scratch.Tail
	cmd := exec.Command(launcher, args...)
	cmd.Dir, cmd.SysProcAttr = home, scratch.OwnGroup()
	cmd.Env = append([]string{"HOME=" + home, "TMPDIR=" + home}, env...)
	if cmd.Stdout = io.Writer(&tail); log != nil {
		cmd.Stdout = io.MultiWriter(&tail, log)
	}
	cmd.Stderr = cmd.Stdout
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("starting %s: %w", name, err)
	}
	p := &Process{pid: cmd.Process.Pid, gone: make(chan struct{})}
	s.processes = append(s.processes, p)
	go func() {
		defer close(p.gone)
		_ = cmd.Wait() // any end is unexpected
		s.dir.Forget(cmd.Process)
		if !p.killed.Load() {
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
		_ = syscall.Kill(-p.pid, syscall.SIGKILL)
		<-p.gone
	}
}

// Folder makes a new folder that goes with the server.
func (s *Server) Folder(prefix string) (string, error) { return os.MkdirTemp(s.dir.Path, prefix+"-") }

// AfterStop calls release once the server has stopped or died.
func (s *Server) AfterStop(release func()) { context.AfterFunc(s.alive, release) }

// KubeconfigFor writes a kubeconfig for the given user, and returns its path.
func (s *Server) KubeconfigFor(name string, groups ...string) (string, error) {
	user, err := s.plane.AddUser(envtest.User{Name: name, Groups: groups}, nil)
	if err != nil {
		return "", err
	}
	content, err := user.KubeConfig()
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

// FreePort returns a port of 127.0.0.1 on which nothing listens now.
func FreePort() (int, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return 0, err
	}
	return int(listener.Addr().(*net.TCPAddr).AddrPort().Port()), listener.Close()
}
