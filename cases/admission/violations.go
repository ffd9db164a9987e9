package admission

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// atLeastOne is the count of a tally that gives none.
const atLeastOne = -1

// tally says how many of a request's violations have a message.
type tally struct {
	// message is nil to count them all.
	message *regexp.Regexp
	count   int
}

func readTallies(r source.Reader) (all []tally) {
	for _, n := range r.List("violations") {
		entry := r.Enter(n, "an entry of `violations`", "message", "count")
		t := tally{message: entry.Pattern("message"), count: atLeastOne}
		if t.message == nil {
			entry.Require("count", "1")
		}
		if entry.Has("count") {
			count, whole := n.Get("count").Value().(int64)
			if t.count = int(count); !whole || count < 0 {
				r.Fail(entry.Key("count").Errorf("give 0 or more, or leave it out for at least one", "`count` cannot be %s", n.Get("count").Compact()))
			}
		}
		all = append(all, t)
	}
	return all
}

// miscount says which of the case's tallies is not met, if one is not.
func (c *admissionCase) miscount(rulings []ruling) string {
	var violations []proof.Finding
	for _, r := range rulings {
		// A rule with several actions has one finding for each, so only its strongest is counted.
		for _, f := range r.findings {
			if strength := slices.Index(objecting, f.Effect); strength >= 0 && c.names(f) && !slices.ContainsFunc(r.findings, func(other proof.Finding) bool {
				stronger := slices.Contains(objecting[:strength], other.Effect)
				other.Effect = f.Effect
				return stronger && other == f
			}) {
				violations = append(violations, f)
			}
		}
	}
	for _, t := range c.tallies {
		found := len(slices.DeleteFunc(slices.Clone(violations), func(f proof.Finding) bool { return t.message != nil && !t.message.MatchString(f.Message) }))
		if found == t.count || t.count == atLeastOne && found > 0 {
			continue
		}
		want, which := fmt.Sprint(t.count), ""
		if t.count == atLeastOne {
			want = "at least 1"
		}
		if t.message != nil {
			which = fmt.Sprintf(" matching `%s`", t.message)
		}
		return fmt.Sprintf("expected the violations%s to number %s, but they number %d%s", which, want, found, messages(violations))
	}
	return ""
}

// objecting lists the effects of a violation, the strongest first.
var objecting = []proof.Effect{proof.Denies, proof.Warns, proof.Records, proof.Audits}
