// Package live is somebody's running cluster. It changes and deletes only what it has created there.
package live

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// Cluster is a connection to one named context. It is for one goroutine at a time.
type Cluster struct {
	Config *rest.Config
	Client kubernetes.Interface
	// World serves only to read.
	World      *world.World
	Kubernetes string
	// ProbeImage is empty if no pod may be made, and Bases are objects that the cluster is known to admit.
	ProbeImage string
	Bases      []*source.Node

	// run ends the name of all that is created, and anchors holds the owner of it in each namespace.
	run     string
	anchors map[string]*metav1.OwnerReference
	made    []made
}

type made struct {
	collection dynamic.ResourceInterface
	ref        source.Ref
}

// Context reads one context of a kubeconfig: the given one, or else the usual ones. The current context is never used.
func Context(kubeconfig, name string) (*rest.Config, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath, rules.MigrationRules = kubeconfig, nil
	all, err := rules.Load()
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w\n  name another with --kubeconfig", err)
	}
	if all.Contexts[name] == nil {
		return nil, fmt.Errorf("--context: the kubeconfig has no context %q\n  %s", name, source.Choose(name, slices.Sorted(maps.Keys(all.Contexts))))
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(*all, name, &clientcmd.ConfigOverrides{}, rules).ClientConfig()
	if err == nil {
		config.QPS, config.Burst, config.Timeout, config.UserAgent, config.WarningHandler = 50, 100, time.Minute, "teeth", rest.NoWarnings{}
	}
	return config, err
}

// Connect reads what the cluster serves.
func Connect(ctx context.Context, config *rest.Config) (c *Cluster, err error) {
	c = &Cluster{Config: config, run: strings.ToLower(rand.Text()[:6]), anchors: map[string]*metav1.OwnerReference{}}
	if c.Client, err = kubernetes.NewForConfig(config); err != nil {
		return nil, err
	}
	if c.World, err = world.Connect(config); err != nil {
		return nil, err
	}
	c.Kubernetes, err = c.World.Version(ctx)
	return c, err
}

// List returns the objects of a kind, in one namespace or in all. A kind that is not served has none.
func (c *Cluster) List(ctx context.Context, kind schema.GroupKind, namespace, selector string) (all []*source.Node, err error) {
	if kind == (schema.GroupKind{Kind: "Secret"}) {
		return nil, errors.New("teeth never reads Secrets")
	}
	resource, served := c.World.Preferred(kind)
	if !resource.Namespaced {
		namespace = ""
	}
	for options := (metav1.ListOptions{Limit: 500, LabelSelector: selector}); served; {
		page, err := c.World.Client().Resource(resource.GroupVersionResource).Namespace(namespace).List(ctx, options)
		if err != nil {
			return nil, err
		}
		for _, item := range page.Items {
			all = append(all, source.FromValue(item.Object))
		}
		options.Continue = page.GetContinue()
		served = options.Continue != ""
	}
	return all, nil
}

// anchorLabel marks the ConfigMap that owns all that one run created in a namespace.
const anchorLabel = "app.kubernetes.io/managed-by"

// Create makes a namespaced object under a name of its own. Its owner keeps every controller from adopting it.
func (c *Cluster) Create(ctx context.Context, object *source.Node) (*source.Node, error) {
	namespace := object.Ref().Placed().Namespace
	if c.anchors[namespace] == nil {
		anchor, err := c.create(ctx, world.Typed(&corev1.ConfigMap{
			TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"},
			ObjectMeta: metav1.ObjectMeta{Name: "teeth", Namespace: namespace, Labels: map[string]string{anchorLabel: "teeth"}},
		}), nil)
		if err != nil {
			return nil, err
		}
		c.anchors[namespace] = metav1.NewControllerRef(anchor, corev1.SchemeGroupVersion.WithKind("ConfigMap"))
		c.anchors[namespace].BlockOwnerDeletion = nil // that would take a further right
	}
	stored, err := c.create(ctx, object, c.anchors[namespace])
	if err != nil {
		return nil, err
	}
	return source.FromValue(stored.Object), nil
}

func (c *Cluster) create(ctx context.Context, object *source.Node, owner *metav1.OwnerReference) (*unstructured.Unstructured, error) {
	resource, err := c.World.Resource(object)
	if err := errors.Join(err, ctx.Err()); err != nil {
		return nil, err
	}
	body := &unstructured.Unstructured{Object: world.Fresh(object).Value().(map[string]any)}
	body.SetName(fmt.Sprintf("%s-%s-%d", strings.TrimRight(fmt.Sprintf("%.30s", body.GetName()), "-."), c.run, len(c.made)))
	if body.SetFinalizers(nil); owner != nil {
		body.SetOwnerReferences([]metav1.OwnerReference{*owner})
	}
	collection := c.World.Client().Resource(resource.GroupVersionResource).Namespace(resource.Namespace(object))
	// It is noted first and never cancelled, so that Clean knows of all that may have come to exist.
	c.made = append(c.made, made{collection, source.FromValue(body.Object).Ref()})
	stored, err := collection.Create(context.WithoutCancel(ctx), body, metav1.CreateOptions{FieldManager: "teeth", FieldValidation: metav1.FieldValidationStrict})
	if apierrors.IsAlreadyExists(err) {
		c.made[len(c.made)-1].collection = nil // it is somebody else's
	}
	return stored, err
}

// Clean deletes what Create has made, and returns when that has gone. It also works once ctx has ended.
func (c *Cluster) Clean(ctx context.Context) (err error) {
	ctx = context.WithoutCancel(ctx)
	all := slices.DeleteFunc(c.made, func(m made) bool { return m.collection == nil })
	c.made, c.anchors, c.run = nil, map[string]*metav1.OwnerReference{}, strings.ToLower(rand.Text()[:6])
	for _, m := range slices.Backward(all) {
		_ = m.collection.Delete(ctx, m.ref.Name, metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)}) // the wait below tells
	}
	for _, m := range all {
		if left := world.Await(ctx, "it to go", func() (bool, error) {
			_, err := m.collection.Get(ctx, m.ref.Name, metav1.GetOptions{})
			if apierrors.IsNotFound(err) {
				return true, nil
			}
			return false, err
		}); left != nil {
			err = errors.Join(err, fmt.Errorf("%s may be left on the cluster: %w", m.ref, left))
		}
	}
	return err
}
