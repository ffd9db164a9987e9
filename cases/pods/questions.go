package pods

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/proof-of-teeth/teeth/clusters/relay"
	"github.com/proof-of-teeth/teeth/clusters/world"
)

// question is one thing that a pod can be asked.
type question struct {
	// about names what must follow the question, if anything.
	about string
	// needsProbe means that an image of the user's cannot answer, and ends that asking takes the pod away.
	needsProbe, ends bool
	ask              func(r *run, ctx context.Context, pod *corev1.Pod, about string) (string, error)
}

var questions = map[string]question{
	"revision": {needsProbe: true, ask: (*run).revision},
	"env":      {about: "NAME", needsProbe: true, ask: reporting("env", "")},
	"file":     {about: "PATH", needsProbe: true, ask: reporting("file", "")},
	"build":    {needsProbe: true, ask: reporting("env", relay.BuildVariable)},
	"baggage":  {needsProbe: true, ask: (*run).baggage},
	"http":     {about: "PATH", ask: speaking(false)},
	"h2c":      {about: "PATH", ask: speaking(true)},
	"logs":     {ask: (*run).logs},
	"shutdown": {ends: true, ask: (*run).shutdown},
}

func usage() string {
	var all []string
	for _, name := range slices.Sorted(maps.Keys(questions)) {
		all = append(all, strings.TrimSpace(name+" "+questions[name].about))
	}
	return strings.Join(all, ", ")
}

// get asks from the pod's node, on a connection of its own.
func (r *run) get(ctx context.Context, pod *corev1.Pod, port int, path string, h2c bool, header http.Header) (status int, body string, err error) {
	transport := &http.Transport{Protocols: new(http.Protocols), DisableKeepAlives: true,
		DialContext: func(_ context.Context, _, address string) (net.Conn, error) { return r.cluster.Dial(pod, address) }}
	defer transport.CloseIdleConnections()
	transport.Protocols.SetHTTP1(!h2c)
	transport.Protocols.SetUnencryptedHTTP2(h2c)
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, fmt.Sprintf("http://%s:%d/%s", pod.Status.PodIP, port, strings.TrimPrefix(path, "/")), nil)
	if err != nil {
		return 0, "", err
	}
	maps.Copy(request.Header, header)
	response, err := transport.RoundTrip(request)
	if err != nil {
		return 0, "", err
	}
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(io.LimitReader(response.Body, 2<<20))
	return response.StatusCode, string(text), err
}

var withBaggage = http.Header{"Baggage": {"customer=4711"}, "Traceparent": {"00-0123456789abcdef0123456789abcdef-0123456789abcdef-01"}}

func (r *run) report(ctx context.Context, pod *corev1.Pod, what, of string) (string, error) {
	status, text, err := r.get(ctx, pod, reportPort, "teeth/"+what+"?of="+url.QueryEscape(of), false, withBaggage)
	if err == nil && status != http.StatusOK {
		err = errors.New(text)
	}
	return text, err
}

func reporting(what, of string) func(*run, context.Context, *corev1.Pod, string) (string, error) {
	return func(r *run, ctx context.Context, pod *corev1.Pod, about string) (string, error) {
		return r.report(ctx, pod, what, cmp.Or(of, about))
	}
}

func (r *run) revision(ctx context.Context, pod *corev1.Pod, _ string) (version string, err error) {
	attributes, err := r.report(ctx, pod, "env", "OTEL_RESOURCE_ATTRIBUTES")
	for attribute := range strings.SplitSeq(attributes, ",") {
		if key, value, _ := strings.Cut(attribute, "="); strings.TrimSpace(key) == "service.version" {
			version = value
		}
	}
	return version, err
}

// baggage has the pod call a third party, and tells whether that one got the baggage which the pod was sent.
func (r *run) baggage(ctx context.Context, pod *corev1.Pod, _ string) (string, error) {
	address, err := r.cluster.ThirdParty(ctx)
	if err != nil {
		return "", err
	}
	var got string
	if err := world.Await(ctx, "the third party to answer", func() (bool, error) {
		got, err = r.report(ctx, pod, "call", "http://"+address+"/teeth/header?of=Baggage")
		return err == nil, nil
	}); err != nil {
		return "", err
	}
	return map[bool]string{true: "withheld", false: "passed"}[got == ""], nil
}

// logs tells whether the kubelet has collected anything that the first container wrote.
func (r *run) logs(ctx context.Context, pod *corev1.Pod, _ string) (string, error) {
	options := &corev1.PodLogOptions{Container: pod.Spec.Containers[0].Name, LimitBytes: new(int64(1))}
	text, err := r.cluster.Client.CoreV1().Pods(pod.Namespace).GetLogs(pod.Name, options).DoRaw(ctx)
	return map[bool]string{true: "written"}[len(text) > 0], err
}

// health is where the kubelet asks whether the pod is ready, or else its first port.
func health(pod *corev1.Pod) (port int, path string, err error) {
	c := pod.Spec.Containers[0]
	asked := intstr.FromInt32(0)
	if c.ReadinessProbe != nil && c.ReadinessProbe.HTTPGet != nil {
		asked, path = c.ReadinessProbe.HTTPGet.Port, c.ReadinessProbe.HTTPGet.Path
	}
	port = asked.IntValue()
	if i := slices.IndexFunc(c.Ports, func(p corev1.ContainerPort) bool { return asked.StrVal == "" || p.Name == asked.StrVal }); port == 0 && i >= 0 {
		port = int(c.Ports[i].ContainerPort)
	}
	if port == 0 {
		err = errors.New("its first container has neither an HTTP readiness probe nor a port")
	}
	return port, path, err
}

func speaking(h2c bool) func(*run, context.Context, *corev1.Pod, string) (string, error) {
	return func(r *run, ctx context.Context, pod *corev1.Pod, path string) (string, error) {
		port, _, err := health(pod)
		if ports := pod.Spec.Containers[0].Ports; len(ports) > 0 {
			port = int(ports[0].ContainerPort)
		}
		if err != nil {
			return "", err
		}
		status, _, err := r.get(ctx, pod, port, path, h2c, nil)
		if err == nil {
			return strconv.Itoa(status), nil
		}
		// That it speaks the other protocol shows that the port is not simply dead.
		if _, _, neither := r.get(ctx, pod, port, path, !h2c, nil); neither != nil {
			return "", fmt.Errorf("port %d speaks neither HTTP/1.1 nor h2c", port)
		}
		return "refused", nil
	}
}

// shutdown deletes the pod, and watches its health endpoint for as long as that answers.
func (r *run) shutdown(ctx context.Context, pod *corev1.Pod, _ string) (string, error) {
	port, path, err := health(pod)
	if err != nil {
		return "", err
	}
	if status, _, err := r.get(ctx, pod, port, path, false, nil); err != nil || status >= http.StatusBadRequest {
		return "", errors.New("its health endpoint does not answer well even before SIGTERM")
	}
	if err := r.cluster.Client.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, metav1.DeleteOptions{}); err != nil {
		return "", err
	}
	answer := "exited"
	grace := time.Duration(*pod.Spec.TerminationGracePeriodSeconds) * time.Second
	err = world.AwaitFor(ctx, grace+time.Minute, "the pod to end", func() (bool, error) {
		status, _, err := r.get(ctx, pod, port, path, false, nil)
		if status >= http.StatusBadRequest {
			answer = "unready"
		}
		return err != nil || answer == "unready", ctx.Err()
	})
	return answer, err
}
