// Package kind makes whole disposable clusters in Docker, with Cilium from its Helm chart.
package kind

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/kind/pkg/cluster"
	kindexec "sigs.k8s.io/kind/pkg/exec"

	"github.com/proof-of-teeth/teeth/clusters/cilium"
	"github.com/proof-of-teeth/teeth/clusters/envtest"
	"github.com/proof-of-teeth/teeth/clusters/scratch"
)

// Parts is what a cluster is made from.
type Parts struct {
	Settings
	Minor string
	// Chart is the folder of Cilium's chart, Probe the probe program, and Cache the user's cache.
	Chart, Probe, Cache string
	Progress            func(string)
}

// Cluster is a kind cluster with Cilium. It is a packets.Network.
type Cluster struct {
	*envtest.Server
	*cilium.Enforcer
	Client kubernetes.Interface
	// Engines holds those that have been started, by name, and FixedKinds identifies the CRDs that they found.
	Engines    map[string]envtest.Guest
	FixedKinds string

	parts    Parts
	name     string
	provider *cluster.Provider
	// claim is held for as long as this process owns the cluster.
	claim  *flock.Flock
	config *rest.Config
	// admin is Client as the user whose writes no engine judges, and without a time limit.
	admin kubernetes.Interface
	venue *venue
	// nodes has the control plane first.
	nodes []*node
	flows cilium.Flows
	wiring
}

// Lacks says what this machine lacks for a kind cluster, and how to get it. It is empty if nothing.
func Lacks() string {
	if _, err := exec.LookPath("docker"); err != nil {
		return "kind needs Docker; install it from https://docs.docker.com/get-docker"
	}
	if exec.Command("docker", "version").Run() != nil {
		return "kind needs Docker, and its daemon does not answer; start it, or set DOCKER_HOST"
	}
	return ""
}

// Start returns a cluster on which only teeth's own pods are scheduled.
func Start(ctx context.Context, parts Parts) (*Cluster, error) {
	c := &Cluster{parts: parts, name: "teeth-" + strings.ToLower(rand.Text()[:8]), provider: cluster.NewProvider(cluster.ProviderWithDocker())}
	shared, err := scratch.New("", "teeth-")
	if err != nil {
		return nil, err
	}
	c.Engines, c.venue = map[string]envtest.Guest{}, &venue{Cluster: c, shared: shared, loaded: map[string]bool{}}
	for _, step := range []struct {
		what string
		do   func(context.Context) error
	}{
		{"claiming a name", c.stakeClaim},
		{"removing what killed runs left", c.sweep},
		{"creating the nodes", c.create},
		{"removing what they have made since", c.sweep},
		{"preparing the nodes", c.prepareNodes},
		{"installing Cilium", c.installCilium},
		{"waiting for Cilium and DNS", c.awaitReady},
	} {
		parts.Progress("kind: " + step.what)
		if err := step.do(ctx); err != nil {
			if failure := kindexec.RunErrorForError(err); failure != nil {
				var tail scratch.Tail
				_, _ = tail.Write(failure.Output)
				err = fmt.Errorf("%w\n%s", err, &tail)
			}
			if parts.Keep != nil && ctx.Err() == nil && c.claim != nil {
				c.Keep()
			} else {
				c.Stop()
			}
			return nil, fmt.Errorf("kind: %s: %w", step.what, err)
		}
	}
	return c, nil
}

func (c *Cluster) file(name, extension string) string {
	return filepath.Join(c.parts.Cache, "kind", name+extension)
}

func (c *Cluster) stakeClaim(context.Context) error {
	if err := os.MkdirAll(filepath.Dir(c.file(c.name, "")), 0o700); err != nil {
		return err
	}
	c.claim = flock.New(c.file(c.name, ".claim"))
	return c.claim.Lock()
}

// sweep deletes each cluster whose claim nobody holds.
func (c *Cluster) sweep(context.Context) error {
	entries, err := os.ReadDir(filepath.Dir(c.file(c.name, "")))
	for _, entry := range entries {
		if name, isClaim := strings.CutSuffix(entry.Name(), ".claim"); isClaim {
			claim := flock.New(c.file(name, ".claim"))
			if free, _ := claim.TryLock(); free {
				// A killed run's `docker run` goes on, and may make a node yet.
				info, err := entry.Info()
				c.delete(name, claim, err != nil || time.Since(info.ModTime()) > time.Hour)
			}
		}
	}
	return err
}

// delete leaves the claim's file unless the cluster is gone for good, so that a later run tries again.
func (c *Cluster) delete(name string, claim *flock.Flock, forGood bool) {
	err := c.provider.Delete(name, c.file(name, ".kubeconfig"))
	if _ = os.Remove(c.file(name, ".kubeconfig")); err == nil && forGood {
		_ = os.Remove(claim.Path())
	}
	_ = claim.Unlock()
}

func (c *Cluster) create(ctx context.Context) error {
	image, err := c.parts.image(c.parts.Minor)
	if err != nil {
		return err
	}
	if c.parts.archive != "" && exec.CommandContext(ctx, "docker", "image", "inspect", image).Run() != nil {
		if said, err := exec.CommandContext(ctx, "docker", "load", "--input", c.parts.archive).CombinedOutput(); err != nil {
			return fmt.Errorf("loading %s: %w: %s", c.parts.archive, err, said)
		}
	}
	kubeconfig := c.file(c.name, ".kubeconfig")
	// kind cannot be cancelled, but fails once its nodes are gone.
	defer context.AfterFunc(ctx, func() { _ = c.provider.Delete(c.name, kubeconfig) })()
	if err := c.provider.Create(c.name, cluster.CreateWithV1Alpha4Config(c.parts.config(image, c.venue.shared.Path)), cluster.CreateWithKubeconfigPath(kubeconfig), cluster.CreateWithRetain(true)); err != nil {
		return err
	}
	if c.config, err = clientcmd.BuildConfigFromFlags("", kubeconfig); err != nil {
		return err
	}
	c.config.QPS, c.config.Timeout, c.config.WarningHandler = -1, time.Minute, rest.NoWarnings{}
	if c.Client, err = kubernetes.NewForConfig(c.config); err != nil {
		return err
	}
	admin := rest.CopyConfig(c.config)
	admin.Timeout, admin.Impersonate = 0, rest.ImpersonationConfig{UserName: envtest.Admin, Groups: []string{"system:masters"}}
	if c.admin, err = kubernetes.NewForConfig(admin); err != nil {
		return err
	}
	nodes, err := c.provider.ListInternalNodes(c.name)
	for _, n := range nodes {
		c.nodes = append(c.nodes, &node{Node: n})
	}
	slices.SortFunc(c.nodes, func(a, b *node) int { return strings.Compare(a.String(), b.String()) })
	return errors.Join(err, ctx.Err())
}

// Empty takes the last suite's objects away.
func (c *Cluster) Empty(ctx context.Context) error {
	ctx, cancel := c.Bind(ctx)
	defer cancel()
	for _, engine := range c.Engines {
		if err := engine.Clear(ctx); err != nil {
			return c.Explain(err)
		}
	}
	return c.Explain(c.unwire(ctx))
}

func (c *Cluster) letGo() {
	c.closeRelays()
	c.venue.close()
	for _, n := range c.nodes {
		n.close()
	}
}

// Stop deletes the cluster.
func (c *Cluster) Stop() {
	if c.letGo(); c.claim != nil {
		c.delete(c.name, c.claim, true)
	}
	c.venue.shared.Close()
}

// Keep leaves the cluster to the user, open to their pods. It is emptied first, since what it holds may be a mutant.
func (c *Cluster) Keep() {
	defer c.venue.shared.Close()
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	// Whatever fails here, the user can do too.
	if c.Server != nil && c.Enforcer != nil {
		_, _ = c.Empty(ctx), c.World.Become(ctx, nil)
		c.Dismiss()
		for _, resource := range []string{"validatingwebhookconfigurations", "mutatingwebhookconfigurations", "validatingadmissionpolicybindings", "validatingadmissionpolicies"} {
			c.admin.AdmissionregistrationV1().RESTClient().Delete().Resource(resource).Do(ctx)
		}
	}
	if c.letGo(); c.Client != nil {
		_ = c.cordon(ctx, false)
	}
	_ = os.Remove(c.claim.Path())
	_ = c.claim.Unlock()
	c.parts.Keep(c.name, c.file(c.name, ".kubeconfig"))
}
