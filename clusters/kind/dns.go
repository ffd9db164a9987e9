package kind

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/util/retry"

	"github.com/proof-of-teeth/teeth/clusters/packets"
	"github.com/proof-of-teeth/teeth/clusters/relay"
)

const dnsDeployment = "coredns"

var dnsLabels = labels.Set{"k8s-app": "kube-dns"}

// corefile forwards nothing, so no query leaves the cluster.
func corefile(names map[string]packets.Place) string {
	text := "cluster.local {\nkubernetes\nready\n}\n. {\n"
	for _, name := range slices.Sorted(maps.Keys(names)) {
		text += fmt.Sprintf("template IN A {\nmatch (?i)^%s[.]$\nanswer \"{{ .Name }} 3600 IN A %s\"\nfallthrough\n}\n", regexp.QuoteMeta(name), names[name])
	}
	return text + "template ANY ANY {\nrcode NXDOMAIN\n}\n}\n"
}

// serveNames makes the real CoreDNS the topology's DNS pod. A probe beside it answers on that pod's other ports.
func (c *Cluster) serveNames(ctx context.Context, t packets.Topology) error {
	deployments := c.Client.AppsV1().Deployments(system)
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		d, err := deployments.Get(ctx, dnsDeployment, metav1.GetOptions{})
		if err != nil {
			return err
		}
		d.Spec.Replicas, d.Spec.Strategy = new(int32(1)), appsv1.DeploymentStrategy{Type: appsv1.RecreateDeploymentStrategyType}
		template := &d.Spec.Template
		// The annotation changes with the pod. A ConfigMap could reach it late.
		template.Labels, template.Annotations = dnsLabels, map[string]string{"Corefile": corefile(t.Names)}
		template.Spec.Volumes[0].VolumeSource = corev1.VolumeSource{DownwardAPI: &corev1.DownwardAPIVolumeSource{Items: []corev1.DownwardAPIVolumeFile{
			{Path: "Corefile", FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.annotations['Corefile']"}},
		}}}
		template.Spec.NodeSelector, template.Spec.Tolerations = map[string]string{corev1.LabelHostname: c.nodes[0].String()}, []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
		template.Spec.SecurityContext = &corev1.PodSecurityContext{Sysctls: []corev1.Sysctl{relay.LowPorts}}
		template.Spec.Containers = template.Spec.Containers[:1]
		server := &template.Spec.Containers[0]
		server.LivenessProbe, server.ReadinessProbe.PeriodSeconds = nil, 1
		if i := slices.IndexFunc(t.Pods, packets.Pod.IsDNS); i >= 0 {
			template.Labels = t.Pods[i].Labels
			others := slices.DeleteFunc(t.PortsOf(t.Pods[i].Place()), func(p packets.Port) bool { return p.Number == packets.DNSPort })
			if len(others) > 0 || t.Pods[i].Dials {
				template.Spec.Containers = append(template.Spec.Containers, relay.Pod(t.Pods[i], others, Reviewed).Spec.Containers[0])
			}
		}
		_, err = deployments.Update(ctx, d, metav1.UpdateOptions{})
		return err
	})
}

// awaitDNS returns the one pod of cluster DNS, once it is ready.
func (c *Cluster) awaitDNS(ctx context.Context) (*corev1.Pod, error) {
	r, err := c.AwaitRollout(ctx, system, dnsDeployment, Rollout.Complete)
	if err != nil {
		return nil, err
	}
	return &r.Pods[0], nil
}
