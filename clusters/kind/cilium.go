package kind

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/e2e-framework/klient/k8s/resources"
	"sigs.k8s.io/e2e-framework/klient/wait"
	"sigs.k8s.io/e2e-framework/klient/wait/conditions"

	"github.com/proof-of-teeth/teeth/clusters/cilium"
	"github.com/proof-of-teeth/teeth/clusters/components"
	"github.com/proof-of-teeth/teeth/clusters/envtest"
	"github.com/proof-of-teeth/teeth/clusters/helm"
	"github.com/proof-of-teeth/teeth/clusters/packets"
	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

const (
	system = metav1.NamespaceSystem
	export = "/var/run/cilium/hubble/events.log"
	// pullLimit leaves time to pull the stock images.
	pullLimit = 15 * time.Minute
)

var ciliumValues = world.Object(`{
	ipam: {mode: kubernetes}, operator: {replicas: 1, tolerations: [{operator: Exists}], prometheus: {enabled: false}},
	healthChecking: false, endpointHealthChecking: {enabled: false}, readinessProbe: {periodSeconds: 1},
	hubble: {tls: {enabled: false}, listenAddress: "", export: {static: {enabled: true, filePath: %s}}}}`, export)

func (c *Cluster) installCilium(ctx context.Context) error {
	if err := c.serveNames(ctx, packets.Topology{}); err != nil {
		return err
	}
	release := helm.Release{Namespace: system, At: ciliumValues, Values: []*source.Node{ciliumValues, cmp.Or(c.parts.cilium, world.Object("{}"))}}
	if err := release.ReadFolder(c.parts.Chart); err != nil {
		return err
	}
	objects, err := release.Render()
	if err != nil {
		return err
	}
	for i, object := range objects {
		for name, value := range cilium.Settings {
			if object.Is("", "ConfigMap") && object.Ref().Name == "cilium-config" && c.parts.cilium.Get("extraConfig", name) == nil {
				objects[i], _ = objects[i].Set(source.Keys("data", name), source.FromValue(value))
			}
		}
	}
	bare, err := world.Connect(c.config)
	if err != nil {
		return err
	}
	// Helm would sort them. Controllers try again for all but a namespace.
	namespaces := slices.DeleteFunc(slices.Clone(objects), func(n *source.Node) bool { return !n.Is("", "Namespace") })
	return bare.Apply(ctx, append(namespaces, objects...)...)
}

func (c *Cluster) awaitReady(ctx context.Context) error {
	client, err := resources.New(c.config)
	if err != nil {
		return err
	}
	agents := &appsv1.DaemonSet{ObjectMeta: metav1.ObjectMeta{Name: "cilium", Namespace: system}}
	if err := wait.For(conditions.New(client).DeploymentAvailable(dnsDeployment, system),
		wait.WithContext(ctx), wait.WithTimeout(pullLimit), wait.WithInterval(200*time.Millisecond)); err != nil {
		return fmt.Errorf("%w; with --keep, `kubectl describe pods -n %s` tells why", err, system)
	}
	if err := wait.For(conditions.New(client).DaemonSetReady(agents),
		wait.WithContext(ctx), wait.WithTimeout(pullLimit), wait.WithInterval(200*time.Millisecond)); err != nil {
		return err
	}
	if c.Server, err = envtest.Attach(ctx, c.config, c.venue); err != nil {
		return err
	}
	c.Enforcer = cilium.NewEnforcer(c.World)
	for _, n := range c.nodes {
		if err := c.listenTo(ctx, n); err != nil {
			return err
		}
	}
	c.Components = append(c.Components, proof.Component{Name: components.CiliumAgent, Version: c.nodes[0].agent.Version})
	return c.cordon(ctx, true)
}

// listenTo connects to a node's agent. The end of its export is the cluster's.
func (c *Cluster) listenTo(ctx context.Context, n *node) (err error) {
	n.agent = cilium.NewAgent(func(context.Context) (net.Conn, error) { return n.dial("unix", cilium.Socket) })
	c.Agents = append(c.Agents, n.agent)
	if n.export, err = n.tethered("tail", "-F", "-n", "+1", "-s", "0.05", export); err != nil {
		return err
	}
	go func() {
		c.flows.Follow(n.export, io.Discard)
		c.Fail(&envtest.Crash{Program: "the node " + n.String()})
	}()
	return n.agent.AwaitReady(ctx)
}

// cordon keeps the workloads that admission cases act on from being run.
func (c *Cluster) cordon(ctx context.Context, closed bool) (err error) {
	for _, n := range c.nodes {
		_, failure := c.Client.CoreV1().Nodes().Patch(ctx, n.String(), types.MergePatchType, fmt.Appendf(nil, `{"spec": {"unschedulable": %t}}`, closed), metav1.PatchOptions{})
		err = errors.Join(err, failure)
	}
	return err
}
