package gatekeeper

import (
	"context"
	"fmt"
	"net/http"
	"path/filepath"

	"github.com/proof-of-teeth/teeth/clusters/components"
	"github.com/proof-of-teeth/teeth/clusters/envtest"
	"github.com/proof-of-teeth/teeth/clusters/world"
)

// process is one of Gatekeeper's two deployments, as a program on this machine.
type process struct {
	*envtest.Process
	journal *journal
	health  string
}

// launch starts the program under a pod's name, and returns when it has loaded all that the server holds.
func (g *gatekeeper) launch(ctx context.Context, pod string, args ...string) (*process, error) {
	folder, err := g.Server.Folder(pod)
	if err != nil {
		return nil, err
	}
	cache, err := g.Server.Folder("cache") // which the audit empties
	if err != nil {
		return nil, err
	}
	port, err := g.Server.Port()
	if err != nil {
		return nil, err
	}
	p := &process{journal: &journal{path: filepath.Join(folder, "log")}, health: fmt.Sprintf("127.0.0.1:%d", port)}
	args = append(args,
		"--kubeconfig="+g.kubeconfig, "--disable-cert-rotation", "--cert-dir="+g.certificates,
		"--health-addr="+p.health, "--api-cache-dir="+cache,
		// At any other level, Gatekeeper drops lines that repeat.
		"--log-level=DEBUG", "--log-file="+p.journal.path,
		// It must have one exporter, and the default listens on every interface. This one never sends.
		"--metrics-backend=opentelemetry", "--otlp-endpoint=127.0.0.1:0", "--otlp-metric-interval=87600h",
	)
	env := []string{"POD_NAMESPACE=" + namespace, "POD_NAME=" + pod}
	if !g.Egress {
		args = append(args, "--enable-external-data=false", "--disable-opa-builtin=http.send", "--disable-opa-builtin=net.lookup_ip_addr")
		// Rego's JSON Schema functions fetch what a $ref names.
		env = append(env, "HTTP_PROXY=127.0.0.1:0", "HTTPS_PROXY=127.0.0.1:0")
	}
	if p.Process, err = g.Server.Run(ctx, g.Programs.Path(components.GatekeeperManager), args, env, nil); err != nil {
		return nil, err
	}
	return p, world.Await(ctx, "Gatekeeper to be ready", func() (bool, error) { return p.ready(ctx, g.client) == nil, nil })
}

func (p *process) ready(ctx context.Context, client *http.Client) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+p.health+"/readyz", nil)
	if err != nil {
		return err
	}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	if err := response.Body.Close(); err != nil || response.StatusCode == http.StatusOK {
		return err
	}
	return fmt.Errorf("/readyz answers %s", response.Status)
}
