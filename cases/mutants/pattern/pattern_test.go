package pattern

import (
	"regexp"
	"slices"
	"testing"
)

func TestLoosen(t *testing.T) {
	for pattern, want := range map[string][]string{
		`^[a-f]{2}$`:  {`[a-f]{2}$`, `^.{2}$`, `^[a-f]{1,2}$`, `^[a-f]{2,3}$`, `^[a-f]{2}`},
		`^a+\.b`:      {`a+\.b`, `^a*\.b`, `^a+.b`},
		`x{3}`:        {`x{2,3}`}, // one more changes nothing where no anchor follows
		`(?i)[\]^$]a`: {`(?i).a`},
		`^.*a`:        {`.*a`}, // a line break tells them apart
		`(?s)^.*a`:    nil,
		`(`:           nil,
	} {
		var got []string
		for _, l := range Loosen(pattern) {
			got = append(got, l.Pattern)
			if regexp.MustCompile(pattern).MatchString(l.Example) || !regexp.MustCompile(l.Pattern).MatchString(l.Example) {
				t.Errorf("%q does not tell %s from %s", l.Example, l.Pattern, pattern)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", pattern, got, want)
		}
	}
}

func FuzzDifference(f *testing.F) {
	f.Add(`^a+$`, `^a*$`, "")
	f.Add(`\bk`, `(?i)\bk`, "K")
	f.Add(`(?m)^a|b$`, `(?m)b$|^a`, "\na")
	f.Fuzz(func(t *testing.T, a, b, text string) {
		x, errA := regexp.Compile(a)
		y, errB := regexp.Compile(b)
		if errA != nil || errB != nil || len(a+b) > 24 {
			return
		}
		switch example, differ := Difference(a, b); {
		case !differ && x.MatchString(text) != y.MatchString(text):
			t.Errorf("%q tells %q from %q", text, a, b)
		case example != "" && x.MatchString(example) == y.MatchString(example):
			t.Errorf("%q does not tell %q from %q", example, a, b)
		}
	})
}
