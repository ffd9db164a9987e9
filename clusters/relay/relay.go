// Package relay makes probe pods, and sends packets from inside them.
package relay

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes/scheme"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/remotecommand"

	"github.com/proof-of-teeth/teeth/fixtures/probe/wire"
)

// Relay is a running `probe relay`.
type Relay struct {
	conn    io.ReadWriteCloser
	waiting sync.Map
	// alive ends with the relay.
	alive context.Context
}

// Open returns once the relay at the other end of conn has spoken.
func Open(ctx context.Context, conn io.ReadWriteCloser) (*Relay, error) {
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	answers := json.NewDecoder(conn)
	if err := answers.Decode(new(wire.Answer)); err != nil {
		return nil, errors.Join(fmt.Errorf("starting the probe's relay: %w", err), conn.Close())
	}
	alive, ended := context.WithCancel(context.Background())
	r := &Relay{conn: conn, alive: alive}
	go func() {
		defer ended()
		for {
			var answer wire.Answer
			if answers.Decode(&answer) != nil {
				return
			}
			if waiting, ok := r.waiting.LoadAndDelete(answer.From); ok {
				waiting.(chan wire.Answer) <- answer
			}
		}
	}()
	return r, nil
}

// Exchange has the relay send a request. A relay that has ended is an error, and never silence.
func (r *Relay) Exchange(ctx context.Context, request wire.Request) (wire.Answer, error) {
	answers := make(chan wire.Answer, 1)
	r.waiting.Store(request.From, answers)
	defer r.waiting.Delete(request.From)
	if err := json.NewEncoder(r.conn).Encode(request); err != nil {
		return wire.Answer{}, fmt.Errorf("asking the probe's relay: %w", err)
	}
	select {
	case answer := <-answers:
		return answer, nil
	case <-r.alive.Done():
		return wire.Answer{}, errors.New("the probe's relay has ended")
	case <-ctx.Done():
		return wire.Answer{}, ctx.Err()
	}
}

// Close ends the relay.
func (r *Relay) Close() { _ = r.conn.Close() }

// InPod starts a relay in a probe pod. It goes through the kubelet, where no network policy applies.
func InPod(ctx context.Context, config *rest.Config, namespace, name string) (*Relay, error) {
	client, err := corev1client.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	address := client.RESTClient().Get().Timeout(0).Namespace(namespace).Resource("pods").Name(name).SubResource("exec").
		VersionedParams(&corev1.PodExecOptions{Container: Container, Command: []string{Program, "relay"}, Stdin: true, Stdout: true}, scheme.ParameterCodec).URL()
	executor, err := remotecommand.NewWebSocketExecutor(config, http.MethodGet, address.String())
	if err != nil {
		return nil, err
	}
	ours, theirs := net.Pipe()
	failure := make(chan error, 1)
	go func() {
		failure <- executor.StreamWithContext(context.WithoutCancel(ctx), remotecommand.StreamOptions{Stdin: theirs, Stdout: theirs})
		_ = theirs.Close()
	}()
	r, err := Open(ctx, ours)
	if err != nil && len(failure) > 0 {
		err = errors.Join(err, <-failure)
	}
	return r, err
}
