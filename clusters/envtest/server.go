// Package envtest runs disposable API servers on loopback.
package envtest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/proof-of-teeth/teeth/clusters/components"
	"github.com/proof-of-teeth/teeth/clusters/scratch"
	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/proof"
)

const (
	startLimit   = 2 * time.Minute
	requestLimit = time.Minute
)

// Admin is the user who writes what exists before a case.
const Admin = "teeth-admin"

// ServiceRange is where the addresses of Services come from.
const ServiceRange = "10.96.0.0/16"

// Server is one etcd and one kube-apiserver.
type Server struct {
	// Config connects as an administrator.
	Config *rest.Config
	// AdminKubeconfig is Config as a file's content.
	AdminKubeconfig []byte
	World           *world.World
	// Kubernetes is the version that the API server reports.
	Kubernetes string
	Components []proof.Component
	Guests     []Guest
	Venue

	outfit    string
	processes []*Process
	dir       *scratch.Dir
	plane     *envtest.ControlPlane
	// alive ends when either program does, with its last words as the cause.
	alive context.Context
	died  context.CancelCauseFunc
	pipes []*os.File
}

// Start returns a server that is ready for its first suite.
func Start(ctx context.Context, programs components.Installed) (*Server, error) {
	dir, err := scratch.New("", "teeth-")
	if err != nil {
		return nil, err
	}
	s := &Server{dir: dir, plane: &envtest.ControlPlane{Etcd: &envtest.Etcd{}, APIServer: &envtest.APIServer{}}}
	s.Venue = local{dir, s.plane}
	s.alive, s.died = context.WithCancelCause(context.Background())
	defer context.AfterFunc(ctx, dir.Close)() // envtest cannot be cancelled, but notices a kill
	for _, step := range []func(context.Context, components.Installed) error{s.configure, s.launch, s.connect} {
		if err := step(ctx, programs); err != nil {
			err = s.Explain(err)
			s.Stop()
			return nil, fmt.Errorf("starting the API server: %w", err)
		}
	}
	return s, nil
}

// Version asks an API server's program for its version, without starting it.
func Version(ctx context.Context, programs components.Installed) (*version.Version, error) {
	path := programs.Path(components.APIServer)
	said, err := exec.CommandContext(ctx, path, "--version").Output()
	if err != nil {
		return nil, fmt.Errorf("%s --version: %w", path, err)
	}
	return version.ParseSemantic(strings.TrimPrefix(strings.TrimSpace(string(said)), "Kubernetes "))
}

func (s *Server) configure(ctx context.Context, programs components.Installed) error {
	etcd, api := s.plane.Etcd, s.plane.APIServer
	etcd.StartTimeout, api.StartTimeout = startLimit, startLimit
	etcd.DataDir, api.CertDir = filepath.Join(s.dir.Path, "data"), s.dir.Path
	// A lone member need not wait a second to elect itself.
	etcd.Configure().Set("heartbeat-interval", "10").Set("election-timeout", "50").Set("log-level", "error")
	api.Configure().
		// envtest turns ServiceAccount admission off, and Pods would get no token.
		Disable("disable-admission-plugins").
		Set("advertise-address", "127.0.0.1").
		Set("endpoint-reconciler-type", "none").
		// Webhooks are then reached through endpoints, of which there are none, and never at a ClusterIP.
		Set("enable-aggregator-routing", "true").
		Set("enable-priority-and-fairness", "false").
		Set("service-cluster-ip-range", ServiceRange)

	v, err := Version(ctx, programs)
	if err != nil {
		return err
	}
	if v.Minor() == 34 || v.Minor() == 35 {
		api.Configure().
			Set("feature-gates", "MutatingAdmissionPolicy=true").
			Set("runtime-config", "admissionregistration.k8s.io/v1beta1=true")
	}
	if etcd.Path, etcd.Err, err = s.watch(programs, components.Etcd); err != nil {
		return err
	}
	api.Path, api.Err, err = s.watch(programs, components.APIServer)
	return err
}

// watch returns the path to start a program by, and its output: a pipe whose end tells that it has gone.
func (s *Server) watch(programs components.Installed, name string) (string, io.Writer, error) {
	path, err := s.dir.Launcher(programs.Path(name))
	if err != nil {
		return "", nil, err
	}
	read, write, err := os.Pipe()
	if err != nil {
		return "", nil, err
	}
	s.pipes = append(s.pipes, write)
	go func() {
		var tail scratch.Tail
		_, _ = io.Copy(&tail, read)
		_ = read.Close()
		s.died(&Crash{Program: name, Output: tail.String()})
	}()
	return path, write, nil
}

// Crash is the end of a program that was still needed.
type Crash struct{ Program, Output string }

func (c *Crash) Error() string {
	if c.Output == "" {
		return c.Program + " stopped unexpectedly"
	}
	return fmt.Sprintf("%s stopped unexpectedly; its last output was:\n%s", c.Program, c.Output)
}

func (s *Server) launch(context.Context, components.Installed) error {
	err := s.plane.Etcd.Start()
	_ = s.pipes[0].Close()
	if err != nil {
		return err
	}
	defer context.AfterFunc(s.alive, s.dir.Close)() // an API server without its etcd would wait for it
	defer func() { _ = s.pipes[1].Close() }()
	s.plane.APIServer.EtcdURL = s.plane.Etcd.URL
	return s.plane.APIServer.Start()
}

func (s *Server) connect(ctx context.Context, _ components.Installed) error {
	admin, err := s.plane.AddUser(envtest.User{Name: Admin, Groups: []string{"system:masters"}},
		&rest.Config{QPS: -1, Timeout: requestLimit, WarningHandler: rest.NoWarnings{}})
	if err != nil {
		return err
	}
	s.Config = admin.Config()
	if s.AdminKubeconfig, err = admin.KubeConfig(); err != nil {
		return err
	}
	if err := s.open(ctx); err != nil {
		return err
	}
	etcd, err := s.etcdVersion(ctx)
	s.Components = append(s.Components, proof.Component{Name: components.Etcd, Version: etcd})
	return err
}

func (s *Server) open(ctx context.Context) (err error) {
	ctx, cancel := s.Bind(ctx)
	defer cancel()
	if s.World, err = world.Open(ctx, s.Config); err != nil {
		return err
	}
	s.Kubernetes, err = s.World.Version(ctx)
	s.Components = []proof.Component{{Name: components.APIServer, Version: s.Kubernetes}}
	return err
}

// Attach returns the API server of a disposable cluster that something else starts and stops.
func Attach(ctx context.Context, config *rest.Config, venue Venue) (*Server, error) {
	s := &Server{Config: rest.CopyConfig(config), Venue: venue}
	s.Config.Impersonate = rest.ImpersonationConfig{UserName: Admin, Groups: []string{"system:masters"}}
	s.alive, s.died = context.WithCancelCause(context.Background())
	return s, s.open(ctx)
}

func (s *Server) etcdVersion(ctx context.Context) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.plane.Etcd.URL.JoinPath("version").String(), nil)
	if err != nil {
		return "", err
	}
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	var said struct {
		Server string `json:"etcdserver"`
	}
	err = json.NewDecoder(response.Body).Decode(&said)
	return said.Server, err
}

// Bind returns a context that also ends when the server dies.
func (s *Server) Bind(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(s.alive, cancel)
	return ctx, func() { stop(); cancel() }
}

// Fail records that a program which the server's suite needs has died.
func (s *Server) Fail(crash *Crash) { s.died(crash) }

// Explain replaces an error by the server's death, if that is what caused it.
func (s *Server) Explain(err error) error {
	var refusal *world.Refusal
	if err == nil || errors.As(err, &refusal) {
		return err
	}
	// A broken connection can be noticed a moment before the closed pipe.
	select {
	case <-s.alive.Done():
		return context.Cause(s.alive)
	case <-time.After(200 * time.Millisecond):
		return err
	}
}

// Stop kills the programs, which have nothing worth saving, and removes their files.
func (s *Server) Stop() {
	s.Dismiss()
	s.dir.Close()
	if s.plane.APIServer.Authn != nil {
		_ = s.plane.APIServer.Stop()
	}
	if s.plane.Etcd.URL != nil {
		_ = s.plane.Etcd.Stop()
	}
	for _, pipe := range s.pipes {
		_ = pipe.Close()
	}
}
