package gatekeeper

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/client-go/util/cert"

	"github.com/proof-of-teeth/teeth/clusters/components"
	"github.com/proof-of-teeth/teeth/clusters/engine"
	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

const (
	webhookPod = "webhook"
	auditPod   = "audit"
	account    = "system:serviceaccount:" + namespace + ":gatekeeper-admin"
)

// gatekeeper is the engine at work on one server.
type gatekeeper struct {
	engine.Host
	kubeconfig, certificates string
	authority                []byte
	// address is where the webhooks are served, and client trusts their certificate.
	address string
	client  *http.Client
	webhook *process
	version string

	// stock is the release's own webhook configurations, and called those that the server has.
	stock, called []*source.Node
	annex, hooks  *world.Annex
	// own is what the last Install was given, and live what Gatekeeper has been seen to take.
	own  []*source.Node
	live map[source.Ref]*source.Node
	// defined holds, for each kind of constraint, the schema that the server is known to serve.
	defined map[string]*source.Node
	// unseen means that the server's other objects may have changed since Gatekeeper was last seen to have them.
	unseen    bool
	inventory inventory
	nonce     int
}

func start(ctx context.Context, host engine.Host) (engine.Running, error) {
	g := &gatekeeper{Host: host, annex: host.Server.World.Annex(), hooks: host.Server.World.Annex(), live: map[source.Ref]*source.Node{}, defined: map[string]*source.Node{}, unseen: true}
	for _, step := range []func(context.Context) error{g.installRelease, g.makeCredentials, g.serve, g.postSentinels} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	return g, nil
}

// installRelease applies Gatekeeper's own manifest, less what needs a node.
func (g *gatekeeper) installRelease(ctx context.Context) error {
	release, err := g.Programs.Objects(components.GatekeeperRelease + "/*.yaml")
	if err != nil {
		return err
	}
	objects := []*source.Node{markerDefinition, world.Object(`{apiVersion: v1, kind: Namespace, metadata: {name: %s}}`, probeNamespace)}
	for _, object := range release {
		if ref := object.Ref(); isWebhooks(object) {
			g.stock = append(g.stock, object)
		} else if world.IsCRD(object) || ref.Group == world.RBACGroup || object.Is("", "Namespace", "ServiceAccount") {
			objects = append(objects, object)
		}
	}
	// Each process files its statuses under its Pod, which must exist though it never runs.
	for _, pod := range []string{webhookPod, auditPod} {
		objects = append(objects, world.Object(`{apiVersion: v1, kind: Pod, metadata: {name: %s, namespace: %s}, spec: {serviceAccountName: gatekeeper-admin,
			securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}},
			containers: [{name: manager, image: gatekeeper, securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}}]}}`, pod, namespace))
	}
	return g.Server.World.Adopt(ctx, objects, constraints)
}

func (g *gatekeeper) makeCredentials(context.Context) (err error) {
	if g.kubeconfig, err = g.Server.KubeconfigFor(account); err != nil {
		return err
	}
	if g.certificates, err = g.Server.Folder("certificates"); err != nil {
		return err
	}
	var key []byte
	if g.authority, key, err = cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil); err != nil {
		return err
	}
	pool, err := cert.NewPoolFromBytes(g.authority)
	g.client = &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: pool}}, Timeout: patience}
	g.Server.AfterStop(g.client.CloseIdleConnections)
	return errors.Join(err,
		os.WriteFile(filepath.Join(g.certificates, "tls.crt"), g.authority, 0o600),
		os.WriteFile(filepath.Join(g.certificates, "tls.key"), key, 0o600))
}

func (g *gatekeeper) serve(ctx context.Context) error {
	port, err := g.Server.Port()
	if err != nil {
		return err
	}
	g.address = fmt.Sprintf("https://127.0.0.1:%d", port)
	g.webhook, err = g.launch(ctx, webhookPod, "--operation=webhook", "--operation=mutation-webhook", "--operation=generate",
		"--host=127.0.0.1", fmt.Sprint("--port=", port), "--exempt-namespace="+namespace, "--log-denies",
		// A generated ValidatingAdmissionPolicy would join in half a minute later, in the middle of some run.
		"--default-create-vap-for-templates=false", "--default-create-vap-binding-for-constraints=false", "--default-wait-for-vapb-generation=31536000")
	if err != nil {
		return err
	}
	records, err := g.webhook.journal.next()
	if i := slices.IndexFunc(records, func(r record) bool { return r.Agent != "" }); i >= 0 {
		g.version = strings.TrimPrefix(strings.Fields(records[i].Agent)[0], name+"/")
	} else if err == nil {
		err = errors.New("its log cannot be read")
	}
	return err
}

func (g *gatekeeper) Component() proof.Component {
	return proof.Component{Name: name, Version: g.version}
}

func (g *gatekeeper) Ping(ctx context.Context) error { return g.webhook.ready(ctx, g.client) }

func (g *gatekeeper) Kill() { g.webhook.Kill() }
