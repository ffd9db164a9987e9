package kyverno

import (
	"context"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/proof-of-teeth/teeth/clusters/components"
	"github.com/proof-of-teeth/teeth/clusters/engine"
	"github.com/proof-of-teeth/teeth/clusters/envtest"
	"github.com/proof-of-teeth/teeth/clusters/kyverno/registry"
	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

const (
	caSecret   = "kyverno-svc.kyverno.svc.kyverno-tls-ca"
	pairSecret = "kyverno-svc.kyverno.svc.kyverno-tls-pair"
)

// running is Kyverno on one server.
type running struct {
	engine.Host
	world   *world.World
	tap     *tap
	gateway *registry.Gateway
	version versionLog
	// admission is always there, and background once a suite has generated something.
	admission, background *envtest.Process
	// profilePort is where the admission controller lists its goroutines, and metricsPort its metrics.
	profilePort, metricsPort int
	stockConfig              *source.Node

	installation
	canaries
}

func start(ctx context.Context, host engine.Host) (engine.Running, error) {
	k := &running{Host: host, world: host.Server.World}
	k.policies, k.traces, k.posted = k.world.Annex(), k.world.Annex(), k.world.Annex()
	for _, step := range []func(context.Context) error{k.installStock, k.listen, k.launch, k.connect} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	return k, nil
}

// installStock creates Kyverno's own manifests, but for the workloads that the processes stand for.
func (k *running) installStock(ctx context.Context) error {
	objects, err := k.Programs.Objects(components.KyvernoManifests)
	if err != nil {
		return err
	}
	objects = slices.DeleteFunc(objects, func(n *source.Node) bool { return n.Is("apps", "Deployment") || n.Is("", "Service") })
	if i := slices.IndexFunc(objects, isConfig); i >= 0 {
		k.stockConfig = objects[i]
	}
	return k.world.Adopt(ctx, append(objects, probeDefinition, probeNamespace(0)))
}

func (k *running) listen(context.Context) (err error) {
	if k.tap, err = newTap(k.Server); err != nil {
		return err
	}
	k.Server.AfterStop(k.tap.close)
	if k.gateway, err = registry.Open(k.Server, k.Egress); err != nil {
		return err
	}
	k.Server.AfterStop(k.gateway.Close)
	if k.metricsPort, err = k.Server.Port(); err != nil {
		return err
	}
	k.profilePort, err = k.Server.Port()
	return err
}

func (k *running) launch(ctx context.Context) (err error) {
	k.admission, err = k.run(ctx, components.KyvernoAdmission, "kyverno-admission-controller", &k.version,
		fmt.Sprint("--serverIP=", k.tap.listener.Addr()), "--webhookServerHost=127.0.0.1", fmt.Sprint("--webhookServerPort=", k.tap.enginePort),
		"--caSecretName="+caSecret, "--tlsSecretName="+pairSecret, "--tlsKeyAlgorithm=ECDSA",
		"--backgroundServiceAccountName="+account(backgroundController), "--reportsServiceAccountName="+account(reportsController),
		"--controllerRuntimeMetricsAddress=0", "--generateValidatingAdmissionPolicy=false", "--imageVerifyCacheEnabled=false",
		"--profile", "--profileAddress=127.0.0.1", fmt.Sprint("--profilePort=", k.profilePort),
		"--disableMetrics=false", fmt.Sprint("--metricsPort=", k.metricsPort))
	return err
}

func account(controller string) string { return "system:serviceaccount:" + name + ":" + controller }

// run starts a controller as its own service account, so that it has the rights that it has on a cluster.
func (k *running) run(ctx context.Context, program, controller string, log io.Writer, args ...string) (*envtest.Process, error) {
	kubeconfig, err := k.Server.KubeconfigFor(account(controller), "system:serviceaccounts", "system:serviceaccounts:"+name)
	if err != nil {
		return nil, err
	}
	args = append([]string{"--kubeconfig=" + kubeconfig, "--disableLogColor", "--autoMemLimitEnabled=false",
		// Even with metrics off it listens, and by default on every interface.
		"--disableMetrics", "--metricsHost=127.0.0.1", "--metricsPort=0",
		"--clientRateLimitQPS=1000", "--clientRateLimitBurst=1000", "--omitEvents=PolicyApplied,PolicySkipped,PolicyViolation,PolicyError",
		"--enablePolicyException", "--exceptionNamespace=*", "--enableConfigMapCaching=false",
		// The gateway does the blocking. With a list, Kyverno would first tell a name server of each host.
		"--httpBlocklist="}, args...)
	// Its heap is small, and it would spend a fifth of its time collecting.
	env := append(k.gateway.Environment(), "GOGC=300", "KYVERNO_NAMESPACE="+name, "INIT_CONFIG="+name, "METRICS_CONFIG=kyverno-metrics",
		"KYVERNO_SERVICEACCOUNT_NAME="+controller, "KYVERNO_DEPLOYMENT="+controller, "KYVERNO_POD_NAME="+controller)
	return k.Server.Run(ctx, k.Programs.Path(program), args, env, log)
}

// connect lends the tap the certificate that Kyverno makes, and waits for the first answer.
func (k *running) connect(ctx context.Context) error {
	authority, err := k.awaitSecret(ctx, caSecret)
	if err != nil {
		return err
	}
	pair, err := k.awaitSecret(ctx, pairSecret)
	if err != nil {
		return err
	}
	certificate, err := tls.X509KeyPair(pair["tls.crt"], pair["tls.key"])
	if err != nil {
		return err
	}
	k.tap.serve(certificate, authority["tls.crt"])
	if err := world.Await(ctx, "Kyverno to listen", func() (bool, error) { return k.Ping(ctx) == nil, nil }); err != nil {
		return err
	}
	// A policy that came before this webhook would not be checked.
	checker := world.Object(`{apiVersion: %s/v1, kind: ValidatingWebhookConfiguration, metadata: {name: kyverno-policy-validating-webhook-cfg}}`, world.AdmissionGroup)
	if _, err := k.awaitStored(ctx, checker); err != nil {
		return err
	}
	return k.world.Adopt(ctx, []*source.Node{k.tap.webhooks(authority["tls.crt"])})
}

func (k *running) awaitStored(ctx context.Context, object *source.Node) (stored *source.Node, err error) {
	err = world.Await(ctx, fmt.Sprintf("Kyverno to make %s", object.Ref()), func() (bool, error) {
		if stored, err = k.world.Stored(ctx, object); apierrors.IsNotFound(err) {
			return false, nil
		}
		return true, err
	})
	return stored, err
}

func (k *running) awaitSecret(ctx context.Context, secret string) (map[string][]byte, error) {
	stored, err := k.awaitStored(ctx, world.Object(`{apiVersion: v1, kind: Secret, metadata: {name: %s, namespace: %s}}`, secret, name))
	if err != nil {
		return nil, err
	}
	data := map[string][]byte{}
	for key, text := range stored.Get("data").Strings() {
		if data[key], err = base64.StdEncoding.DecodeString(text); err != nil {
			return nil, err
		}
	}
	return data, nil
}

func (k *running) Component() proof.Component {
	return proof.Component{Name: name, Version: k.version.String()}
}

func (k *running) Ping(ctx context.Context) error { return k.tap.ping(ctx) }

func (k *running) Metrics(ctx context.Context) ([]byte, error) {
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	return fetch(ctx, client, http.MethodGet, fmt.Sprintf("http://127.0.0.1:%d/metrics", k.metricsPort), nil)
}

func (k *running) Kill() {
	k.admission.Kill()
	if k.background != nil {
		k.background.Kill()
	}
	k.tap.close()
}

// versionLog keeps the start of the controller's log, where it says its version.
type versionLog struct {
	mu   sync.Mutex
	head []byte
}

func (l *versionLog) Write(p []byte) (int, error) {
	const kept = 1 << 14
	l.mu.Lock()
	defer l.mu.Unlock()
	l.head = append(l.head, p[:min(len(p), kept-len(l.head))]...)
	return len(p), nil
}

var saidVersion = regexp.MustCompile(`\bversion=(\S+)`)

func (l *versionLog) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	if m := saidVersion.FindSubmatch(l.head); m != nil {
		return string(m[1])
	}
	return "unreported"
}
