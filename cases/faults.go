package cases

import "errors"

// Refusal means that a policy under test would not install.
type Refusal struct{ error }

// Refuse wraps the reason why a policy would not install.
func Refuse(err error) error { return &Refusal{err} }

// Misfit means that the rest of the world could not be set up around a variant.
type Misfit struct{ error }

// Unfit wraps the reason why the world could not be set up.
func Unfit(err error) error { return &Misfit{err} }

// Skip means that this machine cannot judge a stage. It names the cure.
type Skip struct{ Reason string }

func (s *Skip) Error() string { return s.Reason }

// Recoverable reports whether the cluster is still sound after err, which may be nil.
func Recoverable(err error) bool {
	return err == nil || errors.As(err, new(*Refusal)) || errors.As(err, new(*Misfit)) || errors.As(err, new(*Skip))
}

// Unrecoverable returns err only if the cluster is lost by it.
func Unrecoverable(err error) error {
	if Recoverable(err) {
		return nil
	}
	return err
}
