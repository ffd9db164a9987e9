package envtest

import (
	"context"
	"net"
	"os"
	"os/exec"
	"syscall"

	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/proof-of-teeth/teeth/clusters/scratch"
)

// local is this machine as a Venue.
type local struct {
	dir   *scratch.Dir
	plane *envtest.ControlPlane
}

func (l local) Folder(prefix string) (string, error) { return os.MkdirTemp(l.dir.Path, prefix+"-") }

func (local) Listen() (net.Listener, error) { return net.Listen("tcp", "127.0.0.1:0") }

func (l local) Port() (int, error) {
	listener, err := l.Listen()
	if err != nil {
		return 0, err
	}
	return listener.Addr().(*net.TCPAddr).Port, listener.Close()
}

func (l local) Kubeconfig(name string, groups []string) ([]byte, error) {
	user, err := l.plane.AddUser(envtest.User{Name: name, Groups: groups}, nil)
	if err != nil {
		return nil, err
	}
	return user.KubeConfig()
}

func (l local) Launch(_ context.Context, command Command) (func(), <-chan struct{}, error) {
	launcher, err := l.dir.Launcher(command.Program)
	if err != nil {
		return nil, nil, err
	}
	cmd := exec.Command(launcher, command.Args...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = command.Home, command.Env, scratch.OwnGroup()
	cmd.Stdout, cmd.Stderr = command.Output, command.Output
	if err := cmd.Start(); err != nil {
		return nil, nil, err
	}
	gone := make(chan struct{})
	go func() {
		defer close(gone)
		_ = cmd.Wait() // any end is unexpected
		l.dir.Forget(cmd.Process)
	}()
	return func() { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }, gone, nil
}
