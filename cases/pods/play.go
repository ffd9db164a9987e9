package pods

import (
	"fmt"
	"path"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/proof-of-teeth/teeth/clusters/relay"
	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/source"
)

const (
	// played is the probe's image under a tag that a step may move.
	played = "teeth.invalid/played"
	// reportPort is where the probe answers questions.
	reportPort = 10999
	// witnesses is where the probe sees each volume with a ConfigMap whole, whatever its subPath.
	witnesses = "/teeth"
)

// cast is the Deployment as it runs here: anywhere, and unless it has its own image, played by the probe.
func (r *run) cast(object *source.Node, stopped bool) (*source.Node, error) {
	var d appsv1.Deployment
	if err := object.Decode(&d); err != nil || len(d.Spec.Template.Spec.Containers) == 0 {
		return nil, fmt.Errorf("%s cannot be run as it is written", object.Ref())
	}
	if stopped { // the first new pod is ready, and never counts as available
		d.Spec.MinReadySeconds, d.Spec.ProgressDeadlineSeconds = 3000, new(int32(3600))
	}
	spec := &d.Spec.Template.Spec
	spec.NodeSelector, spec.Affinity, spec.TopologySpreadConstraints, spec.PriorityClassName = nil, nil, nil, ""
	spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
	if !r.own {
		r.play(spec)
	}
	return world.Typed(&d), nil
}

func (r *run) play(spec *corev1.PodSpec) {
	spec.Containers, spec.InitContainers, spec.TerminationGracePeriodSeconds = spec.Containers[:1], nil, new(int64(5))
	if spec.SecurityContext == nil {
		spec.SecurityContext = new(corev1.PodSecurityContext)
	}
	spec.SecurityContext.Sysctls = []corev1.Sysctl{relay.LowPorts}
	c := &spec.Containers[0]
	// The reference is kept in its form, since that decides what a moved tag does to it.
	if strings.Contains(c.Image, "@") {
		c.Image = played + "@" + r.digest
	} else {
		c.Image = played + ":tag"
	}
	c.ImagePullPolicy, c.Command, c.Args = corev1.PullNever, nil, []string{"serve", r.of.Name}
	for _, port := range c.Ports {
		if port.Protocol == "" || port.Protocol == corev1.ProtocolTCP {
			c.Args = append(c.Args, fmt.Sprintf(":%d/TCP", port.ContainerPort))
		}
	}
	c.Args = append(c.Args, fmt.Sprintf(":%d/TCP", reportPort))
	c.Env = append(c.Env, corev1.EnvVar{Name: "PROBE_REPORTS", Value: "on"})
	if r.drains {
		c.Env = append(c.Env, corev1.EnvVar{Name: "PROBE_DRAINS", Value: "on"})
	}
	c.Resources, c.LivenessProbe, c.StartupProbe, c.Lifecycle = corev1.ResourceRequirements{}, nil, nil, nil
	c.ReadinessProbe = &corev1.Probe{PeriodSeconds: 1, ProbeHandler: corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Port: intstr.FromInt32(reportPort)}}}

	// A ConfigMap that only the environment reads gets a volume too, to show that the kubelet has its new data.
	for _, name := range r.edited {
		if !slices.ContainsFunc(spec.Volumes, func(v corev1.Volume) bool { _, holds := itemsOf(v, name); return holds }) {
			spec.Volumes = append(spec.Volumes, corev1.Volume{Name: fmt.Sprint("teeth-", len(spec.Volumes)), VolumeSource: corev1.VolumeSource{
				ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: name}, Optional: new(true)},
			}})
		}
	}
	for _, volume := range spec.Volumes {
		if volume.ConfigMap != nil || volume.Projected != nil {
			c.VolumeMounts = append(c.VolumeMounts, corev1.VolumeMount{Name: volume.Name, MountPath: path.Join(witnesses, volume.Name), ReadOnly: true})
		}
	}
}

// itemsOf returns the keys of a ConfigMap that a volume picks, which are none if it takes all.
func itemsOf(volume corev1.Volume, configMap string) (items []corev1.KeyToPath, holds bool) {
	if volume.ConfigMap != nil && volume.ConfigMap.Name == configMap {
		return volume.ConfigMap.Items, true
	}
	if volume.Projected != nil {
		for _, s := range volume.Projected.Sources {
			if s.ConfigMap != nil && s.ConfigMap.Name == configMap {
				return s.ConfigMap.Items, true
			}
		}
	}
	return nil, false
}

// witnessed returns the files in which a pod sees a ConfigMap, with the content that they are to have.
func witnessed(pod *corev1.Pod, configMap *source.Node) map[string]string {
	files := map[string]string{}
	for _, volume := range pod.Spec.Volumes {
		items, holds := itemsOf(volume, configMap.Ref().Name)
		for key, value := range configMap.Get("data").Strings() {
			if i := slices.IndexFunc(items, func(item corev1.KeyToPath) bool { return item.Key == key }); i >= 0 {
				files[path.Join(witnesses, volume.Name, items[i].Path)] = value
			} else if holds && len(items) == 0 {
				files[path.Join(witnesses, volume.Name, key)] = value
			}
		}
	}
	return files
}
