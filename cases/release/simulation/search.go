package simulation

import (
	"context"
	"errors"

	"github.com/proof-of-teeth/teeth/cases/release/expression"
)

// MostRuns bounds the runs of one simulator.
const MostRuns = 50_000

// TooMany is the error of a search that MostRuns has ended.
type TooMany struct{ Unknown []expression.Unknown }

func (*TooMany) Error() string { return "too many values are unknown to try every combination" }

// Goal says whether a run is one that is looked for.
type Goal func(*Run) expression.Truth

// Finding is a run that meets a goal. The zero value is none.
type Finding struct {
	Run *Run
	// Doubt, if set, is a value that decides whether such a run can really happen.
	Doubt *expression.Unknown
}

// Certain reports whether a run was found that can really happen.
func (f Finding) Certain() bool { return f.Run != nil && f.Doubt == nil }

// Search looks for a run with the fault that meets the goal whatever is true of the doubtful values.
// The premises settle some of those.
func (s *Simulator) Search(ctx context.Context, fault Fault, goal Goal, premises ...expression.Answer) (Finding, error) {
	facts := s.Quiet().Facts
	for _, premise := range premises {
		facts = facts.With(premise.Question, premise.Yes)
	}
	return s.search(ctx, s.play(facts, fault, s.quiet), goal, true)
}

// Premises returns what an example supposes of doubtful values, and without which no run meets the goal.
func (s *Simulator) Premises(ctx context.Context, example *Run, goal Goal) (premises []expression.Answer) {
	for _, answer := range example.Answers() {
		if !answer.Subject.Doubt {
			continue
		}
		otherwise := s.play(s.Quiet().With(answer.Question, !answer.Yes), Fault{}, s.quiet)
		if found, err := s.search(ctx, otherwise, goal, false); found.Run == nil && err == nil {
			premises = append(premises, answer)
		}
	}
	return premises
}

// Example returns any run without a fault that meets the goal, or nil.
func (s *Simulator) Example(ctx context.Context, goal Goal) (*Run, error) {
	found, err := s.search(ctx, s.Quiet(), goal, false)
	return found.Run, err
}

func (s *Simulator) search(ctx context.Context, r *Run, goal Goal, wary bool) (Finding, error) {
	met := goal(r)
	switch {
	case ctx.Err() != nil:
		return Finding{}, ctx.Err()
	case met == yes:
		return Finding{Run: r}, nil
	case met == no:
		return Finding{}, nil
	case s.Played >= MostRuns:
		return Finding{}, &TooMany{}
	}
	subject := met.Question.Subject
	doubtful := wary && subject.Doubt
	var found [2]Finding
	for i, answer := range []bool{true, false} {
		var err error
		found[i], err = s.search(ctx, s.play(r.With(met.Question, answer), r.Fault, r), goal, wary)
		if tooMany, ok := errors.AsType[*TooMany](err); ok {
			tooMany.Unknown = append(tooMany.Unknown, subject)
		}
		if err != nil || found[i].Certain() && !doubtful {
			return found[i], err
		}
	}
	if found[0].Run == nil || found[0].Certain() && found[1].Run != nil {
		found[0], found[1] = found[1], found[0]
	}
	if found[0].Certain() && found[1].Run == nil {
		found[0].Doubt = &subject
	}
	return found[0], nil
}
