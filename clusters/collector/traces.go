package collector

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"sync"

	service "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	trace "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/proto"
)

// Protocol is a transport of OTLP, as a receiver's configuration spells it.
type Protocol string

// The transports.
const (
	GRPC Protocol = "grpc"
	HTTP Protocol = "http"
)

// FreeAddress returns a loopback address for a receiver. If another program takes it first, the Collector fails to start.
func FreeAddress() (string, error) {
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

// spans returns traces of one span each. Their ids are the same in every run, and so is what a sampler makes of them.
func spans(count int) (all []*trace.Span) {
	for i := range count {
		id := sha256.Sum256(fmt.Append(nil, "trace ", i))
		all = append(all, &trace.Span{TraceId: id[:16], SpanId: id[16:24], Name: "teeth", StartTimeUnixNano: 1, EndTimeUnixNano: 2})
	}
	return all
}

// Send returns an error unless the receiver accepts every one of the traces.
func Send(ctx context.Context, over Protocol, address string, count int) error {
	conn, err := grpc.NewClient("passthrough:///"+address, grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithNoProxy())
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	const perRequest = 100
	for batch := range slices.Chunk(spans(count), perRequest) {
		request := &service.ExportTraceServiceRequest{ResourceSpans: []*trace.ResourceSpans{{ScopeSpans: []*trace.ScopeSpans{{Spans: batch}}}}}
		answer := new(service.ExportTraceServiceResponse)
		if over == GRPC {
			answer, err = service.NewTraceServiceClient(conn).Export(ctx, request)
		} else {
			err = post(ctx, address, request, answer)
		}
		if err != nil {
			return fmt.Errorf("the receiver refused traces: %w", err)
		}
		if partial := answer.GetPartialSuccess(); partial.GetRejectedSpans() > 0 {
			return fmt.Errorf("the receiver refused %d traces: %s", partial.GetRejectedSpans(), partial.GetErrorMessage())
		}
	}
	return nil
}

func post(ctx context.Context, address string, message, answer proto.Message) error {
	body, err := proto.Marshal(message)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+address+"/v1/traces", bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/x-protobuf")
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if body, err = io.ReadAll(response.Body); err != nil {
		return err
	}
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %q", response.Status, body)
	}
	return proto.Unmarshal(body, answer)
}

// Sink takes traces over gRPC, on loopback.
type Sink struct {
	service.UnimplementedTraceServiceServer
	Address string
	server  *grpc.Server
	seen    sync.Map
}

// NewSink starts a sink.
func NewSink() (*Sink, error) {
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s := &Sink{Address: listener.Addr().String(), server: grpc.NewServer()}
	service.RegisterTraceServiceServer(s.server, s)
	go func() { _ = s.server.Serve(listener) }()
	return s, nil
}

// Export implements the OTLP service.
func (s *Sink) Export(_ context.Context, request *service.ExportTraceServiceRequest) (*service.ExportTraceServiceResponse, error) {
	for _, resource := range request.GetResourceSpans() {
		for _, scope := range resource.GetScopeSpans() {
			for _, span := range scope.GetSpans() {
				s.seen.Store(string(span.GetTraceId()), true)
			}
		}
	}
	return new(service.ExportTraceServiceResponse), nil
}

// Arrived counts those of the traces that Send sent which have come, each once.
func (s *Sink) Arrived(sent int) (count int) {
	for _, span := range spans(sent) {
		if _, seen := s.seen.Load(string(span.GetTraceId())); seen {
			count++
		}
	}
	return count
}

// Stop ends the sink.
func (s *Sink) Stop() { s.server.Stop() }
