package gatekeeper

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// halving hears the objects together, or else each half of them. One that cannot be heard alone is left to be tried for real.
func halving(ctx context.Context, objects []*source.Node, hear func(context.Context, []*source.Node) (bool, error)) error {
	if len(objects) == 0 {
		return nil
	}
	if heard, err := hear(ctx, objects); heard || err != nil || len(objects) == 1 {
		return err
	}
	if err := halving(ctx, objects[:len(objects)/2], hear); err != nil {
		return err
	}
	return halving(ctx, objects[len(objects)/2:], hear)
}

// hearConstraints hears the suite's own constraints, and copies of the weakened ones.
// It reports false if one failed, since Rego's failure is laid on every constraint of the kind.
func (s *screening) hearConstraints(ctx context.Context, weakened []*source.Node) (bool, error) {
	var copies []*source.Node
	for i, constraint := range weakened {
		copies = append(copies, dry(constraint, fmt.Sprint("teeth-copy-", i)))
	}
	if installed, err := s.put(ctx, slices.Concat(s.plain, copies)); !installed {
		return false, err
	}
	heard := make([][]record, len(s.Requests))
	for i := range heard {
		violations, sound, err := s.ask(ctx, i)
		if heard[i] = violations; !sound || slices.ContainsFunc(violations, record.failed) {
			return false, err
		}
	}
	written := in(constraints, s.Written)
	installed := slices.Concat(written, copies)
	for i, constraint := range slices.Concat(written, weakened) {
		s.file(pairOf(templateOf(constraint, s.Written), constraint), installed[i], func(request int) []record { return heard[request] })
	}
	return true, nil
}

// put reports false if Gatekeeper refuses one of the objects.
func (s *screening) put(ctx context.Context, own []*source.Node) (bool, error) {
	err := s.Install(ctx, own, s.Others)
	if errors.As(err, new(*world.Refusal)) {
		return false, nil
	}
	return err == nil, err
}

// ask sends one of the requests. It is sound if the server answers as it did to the plain objects.
func (s *screening) ask(ctx context.Context, request int, switches ...string) (violations []record, sound bool, err error) {
	h, err := s.hear(ctx, s.Requests[request], switches...)
	if len(s.answers) == request {
		s.answers = append(s.answers, h.Answer)
	}
	sound = err == nil && h.doubt == "" && h.Code == s.answers[request].Code && h.Code < http.StatusInternalServerError
	s.spoiled = s.spoiled || !sound
	return h.violations, sound, err
}

// file keeps, for the pair, what the installed constraint said of each request.
func (s *screening) file(p pair, installed *source.Node, heard func(request int) []record) {
	s.said[p] = make([][]record, len(s.Requests))
	for i := range s.Requests {
		s.said[p][i] = slices.DeleteFunc(slices.Clone(heard(i)), func(v record) bool { return !v.isOf(installed) })
	}
}
