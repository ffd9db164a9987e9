package admission

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"unicode/utf8"
)

var (
	policyWarning = regexp.MustCompile(`(?s)^Validation failed for ValidatingAdmissionPolicy '([^']+)' with binding '([^']+)': (.*)`)
	tracedRule    = regexp.MustCompile(`^\[(\d+)\] ?(.*)`)
	tracedError   = regexp.MustCompile(`^expression 'variables\.` + ruleVariable + `(\d+)' resulted in error: (?:composited variable "\w+" fails to evaluate: )?(.*)`)
)

// objection is what a tracer said of one request.
type objection struct {
	// binding is an index into the subject's bindings.
	binding int
	// decided is false if the rule could not be evaluated.
	decided bool
	said    string
}

// objections holds those to one request. A failure of a whole frame stands under a unit without a rule.
type objections map[unit][]objection

// The server's limits on warnings, in characters. Past the first it cuts each to the second, and drops what still does not fit.
const allWarnings, oneWarning = 4096, 256

// trace asks the tracers about a request, as many at a time as the answer has room for. It returns each answer too.
func (s *session) trace(ctx context.Context, r *request, asked tracers, into objections) ([]response, error) {
	if len(asked) == 0 {
		return nil, nil
	}
	var names []string
	for _, t := range asked {
		names = append(names, t.name)
	}
	answer, err := s.send(ctx, r, names...)
	if err != nil {
		return nil, err
	}
	heard := asked
	if len(asked) > 1 {
		heard = asked.heardOut(answer.warnings)
	}
	for _, warning := range answer.warnings {
		if m := policyWarning.FindStringSubmatch(warning); m != nil && heard.named(m[1]) != nil {
			heard.named(m[1]).note(m[2], m[3], into)
		}
	}
	rest := []tracers{slices.DeleteFunc(slices.Clone(asked), func(t *tracer) bool { return slices.Contains(heard, t) })}
	if len(heard) == 0 {
		rest = []tracers{asked[:len(asked)/2], asked[len(asked)/2:]}
	}
	answers := []response{answer}
	for _, part := range rest {
		more, err := s.trace(ctx, r, part, into)
		if err != nil {
			return nil, err
		}
		answers = append(answers, more...)
	}
	return answers, nil
}

// heardOut returns the tracers that are sure to have had their full say. Each one's warnings come together.
func (all tracers) heardOut(warnings []string) tracers {
	var spoke, cut tracers
	sum := 0
	for _, warning := range warnings {
		length := utf8.RuneCountInString(warning)
		sum += length
		if m := policyWarning.FindStringSubmatch(warning); m != nil && all.named(m[1]) != nil {
			if spoke = append(spoke, all.named(m[1])); length == oneWarning {
				cut = append(cut, all.named(m[1]))
			}
		}
	}
	if sum > allWarnings-oneWarning {
		all, cut = slices.Compact(spoke), append(cut, spoke[max(0, len(spoke)-1):]...)
	}
	return slices.DeleteFunc(slices.Clone(all), func(t *tracer) bool { return slices.Contains(cut, t) })
}

func (t *tracer) note(binding, said string, into objections) {
	o, about := objection{binding: t.bindings[binding], said: said}, unit{frame: t.of.frame}
	m := tracedRule.FindStringSubmatch(said)
	if o.decided = m != nil; !o.decided {
		m = tracedError.FindStringSubmatch(said)
	}
	if m != nil {
		index, _ := strconv.Atoi(m[1])
		about, o.said = t.units[index], m[2]
	}
	if !slices.Contains(into[about], o) {
		into[about] = append(into[about], o)
	}
}
