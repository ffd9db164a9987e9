package expression

// Truth is yes, no, or open until a question is answered. The zero value is no.
type Truth struct {
	holds bool
	// Question is the next one to answer, and nil if the truth is known.
	Question *Question
}

// The known truths.
var (
	Yes = Truth{holds: true}
	No  = Truth{}
)

// Known is b as a Truth.
func Known(b bool) Truth { return Truth{holds: b} }

// Not negates t.
func (t Truth) Not() Truth {
	if t.Question != nil {
		return t
	}
	return Known(!t.holds)
}

// And is no if either is, whatever the other waits for.
func (t Truth) And(other Truth) Truth {
	switch {
	case t == No || other == No:
		return No
	case t == Yes:
		return other
	}
	return t
}

// Or is yes if either is, whatever the other waits for.
func (t Truth) Or(other Truth) Truth { return t.Not().And(other.Not()).Not() }

// Pick is yes or no as t says, and Open while t is.
func (t Truth) Pick(yes, no Value) Value {
	switch t {
	case Yes:
		return yes
	case No:
		return no
	}
	return Open{Question: t.Question}
}

func (t Truth) value() Value { return t.Pick(Bool(true), Bool(false)) }
