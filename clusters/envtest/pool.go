package envtest

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/proof-of-teeth/teeth/clusters/components"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// spareOutfits is how many idle servers with other guests are kept when one has to be started.
const spareOutfits = 2

// Pool lends servers to one suite at a time. It holds at most spareOutfits
// more of them than were on loan at once. The zero value is ready to use.
type Pool struct {
	mu   sync.Mutex
	idle []*Server
}

// Need is what a suite asks of a server.
type Need struct {
	// Objects are all the suite's, and Ground those that exist before its policies.
	Objects, Ground []*source.Node
	// Outfit names the guests, and Equip starts them on a new server. Both are empty for a plain one.
	Outfit string
	Equip  func(context.Context, *Server) error
}

// Borrow returns a server for a suite. It holds nothing but parts of the ground, and perhaps admission policies.
func (p *Pool) Borrow(ctx context.Context, programs components.Installed, need Need) (s *Server, err error) {
	if s = p.take(need); s != nil {
		if err := s.empty(ctx, need); err != nil {
			s.Stop()
			if crash := new(Crash); errors.As(err, &crash) || ctx.Err() != nil {
				return nil, err
			}
			s = nil
		}
	}
	if s == nil {
		if s, err = startFor(ctx, programs, need); err != nil {
			return nil, err
		}
	}
	s.World.Host(need.Objects)
	return s, nil
}

func startFor(ctx context.Context, programs components.Installed, need Need) (*Server, error) {
	s, err := Start(ctx, programs)
	if err != nil || need.Equip == nil {
		return s, err
	}
	s.outfit = need.Outfit
	ctx, cancel := s.Bind(ctx)
	defer cancel()
	if err := s.Explain(need.Equip(ctx, s)); err != nil {
		s.Stop()
		return nil, err
	}
	return s, nil
}

// take prefers a server that suits the need; another is taken only to be replaced.
func (p *Pool) take(need Need) *Server {
	p.mu.Lock()
	defer p.mu.Unlock()
	i := slices.IndexFunc(p.idle, func(s *Server) bool { return s.suits(need) })
	if i < 0 {
		i = slices.IndexFunc(p.idle, func(s *Server) bool { return s.outfit == need.Outfit })
	}
	if i < 0 && len(p.idle) <= spareOutfits {
		return nil
	}
	i = max(0, i)
	s := p.idle[i]
	p.idle = slices.Delete(p.idle, i, i+1)
	return s
}

func (s *Server) suits(need Need) bool {
	return s.outfit == need.Outfit && s.World.CanHost(need.Objects)
}

func (s *Server) empty(ctx context.Context, next Need) error {
	if !s.suits(next) {
		return errors.New("the server has other guests, or remembers the CRDs of an earlier suite")
	}
	ctx, cancel := s.Bind(ctx)
	defer cancel()
	for _, guest := range s.Guests {
		if err := guest.Clear(ctx); err != nil {
			return s.Explain(err)
		}
	}
	if s.World.HoldsOnly(next.Ground) {
		return nil
	}
	return s.Explain(s.World.Retain(ctx, next.Ground))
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
