package envtest

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/proof-of-teeth/teeth/clusters/components"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// Pool lends servers to one suite at a time. It never holds more of them than
// were on loan at once. The zero value is ready to use.
type Pool struct {
	mu   sync.Mutex
	idle []*Server
}

// Borrow returns a server for a suite with the given objects. It is emptied, unless it holds only the ground.
func (p *Pool) Borrow(ctx context.Context, programs components.Installed, objects, ground []*source.Node) (*Server, error) {
	s := p.take(objects)
	if s != nil && (!s.World.CanHost(objects) || !s.World.HoldsOnly(ground)) {
		if err := s.empty(ctx, objects); err != nil {
			s.Stop()
			if crash := new(Crash); errors.As(err, &crash) || ctx.Err() != nil {
				return nil, err
			}
			s = nil
		}
	}
	if s == nil {
		var err error
		if s, err = Start(ctx, programs); err != nil {
			return nil, err
		}
	}
	s.World.Host(objects)
	return s, nil
}

// take prefers a server that can host the objects; another is taken only to be replaced.
func (p *Pool) take(objects []*source.Node) *Server {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) == 0 {
		return nil
	}
	i := max(0, slices.IndexFunc(p.idle, func(s *Server) bool { return s.World.CanHost(objects) }))
	s := p.idle[i]
	p.idle = slices.Delete(p.idle, i, i+1)
	return s
}

func (s *Server) empty(ctx context.Context, next []*source.Node) error {
	if !s.World.CanHost(next) {
		return errors.New("the server remembers the CRDs of an earlier suite")
	}
	ctx, cancel := s.Bind(ctx)
	defer cancel()
	return s.Explain(s.World.Become(ctx, nil))
}

// Return takes a sound server back. One that has failed must be stopped instead.
func (p *Pool) Return(s *Server) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, s)
}

// Close stops the servers that have been returned.
func (p *Pool) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	var stopping sync.WaitGroup
	for _, s := range p.idle {
		stopping.Go(s.Stop)
	}
	stopping.Wait()
	p.idle = nil
}
