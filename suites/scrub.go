package suites

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
	"github.com/proof-of-teeth/teeth/reports"
)

// shortestSecret keeps the likes of "true" and "admin" from being struck out of every sentence.
const shortestSecret = 6

// scrubber takes a suite's secrets out of the texts that may quote them, such
// as a policy's message. The Secrets themselves are redacted where they are recorded.
type scrubber struct{ *strings.Replacer }

func (s *suite) scrubber() scrubber {
	secrets := slices.DeleteFunc(slices.Clone(s.secrets), func(secret string) bool { return len(secret) < shortestSecret })
	slices.SortStableFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	var pairs []string
	for _, secret := range secrets {
		quoted := source.FromValue(secret).Compact()
		pairs = append(pairs, secret, source.Redaction, quoted[1:len(quoted)-1], source.Redaction)
	}
	return scrubber{strings.NewReplacer(pairs...)}
}

func (s scrubber) texts(texts ...*string) {
	for _, text := range texts {
		*text = s.Replace(*text)
	}
}

func (s scrubber) mutant(m reports.Mutant) reports.Mutant {
	s.texts(&m.Detail, &m.Diff, &m.Description)
	for name, flip := range m.Flipped {
		s.texts(&flip.Detail)
		m.Flipped[name] = flip
	}
	return m
}

func (s scrubber) suite(entry reports.Suite) reports.Suite {
	for i := range entry.Inputs {
		s.texts(&entry.Inputs[i].Text)
	}
	for key, value := range entry.Values {
		entry.Values[key] = s.Replace(value)
	}
	for i, m := range entry.Mutants {
		entry.Mutants[i] = s.mutant(m)
	}
	for i := range entry.Cases {
		c := &entry.Cases[i]
		s.texts(&c.Detail, &c.Diff)
		for j := range c.Causes {
			s.texts(&c.Causes[j].Text)
		}
		if c.Answers != nil {
			for j := range c.Answers.Given {
				s.texts(&c.Answers.Given[j])
			}
			for pod, answer := range c.Answers.Volatile.Pods {
				c.Answers.Volatile.Pods[pod] = s.Replace(answer)
			}
		}
		if c.Traces != nil {
			s.texts(&c.Traces.Objection)
		}
		for j := range c.Exchanges {
			s.exchange(&c.Exchanges[j])
		}
	}
	return entry
}

func (s scrubber) exchange(e *proof.Exchange) {
	s.object(&e.Request.Object)
	s.texts(&e.Answer.Message)
	for i := range e.Answer.Findings {
		s.texts(&e.Answer.Findings[i].Message)
	}
	for i := range e.Answer.Quiet {
		s.texts(&e.Answer.Quiet[i].Message)
	}
	for _, generated := range e.Answer.Generated {
		s.object(&generated.Volatile.Object)
	}
	for _, payload := range []*proof.Payload{e.Request.Volatile, e.Answer.Volatile} {
		if payload == nil {
			continue
		}
		s.object(&payload.Object)
		s.texts(&payload.Message)
		for i := range payload.Warnings {
			s.texts(&payload.Warnings[i])
		}
	}
}

var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

func (s scrubber) object(object *json.RawMessage) {
	if text := string(*object); s.Replace(text) != text {
		*object = jsonString.ReplaceAllFunc(*object, func(literal []byte) []byte {
			value, _ := source.FromJSON(literal) // the pattern matches only a whole string
			return []byte(source.FromValue(s.Replace(value.Text())).Compact())
		})
	}
}
