package expression

import "testing"

func scope(facts *Facts) *Scope {
	needs, _ := Decode(`{"b": {"result": "success", "outputs": {"n": "1"}}, "a": {"result": "Failure", "outputs": {}}}`)
	return &Scope{Facts: facts, Success: Yes, Context: func(name string) Value {
		if name == "needs" {
			return needs
		}
		return Unknown{Name: name, Type: Text}
	}}
}

func TestValues(t *testing.T) {
	for source, want := range map[string]string{
		"'It''s' == 'it''S'": "true", "'' == 0": "true", "null == false": "true", "'true' == true": "false", "'1' == true": "true",
		"'a' < 'B'": "true", "'10' > 9": "true", "'x' >= 1": "false", "needs == needs": "true", "fromJSON('[]') == fromJSON('[]')": "false",
		"'' || 'b'": "b", "0 && 'b'": "0", "'false' && 'b'": "b", "!'false'": "false", "false && fromJSON('')": "false",
		"needs.A.Result": "Failure", "needs['b'].outputs.n": "1", "needs.c.result": "", "fromJSON('[1, 2.5]')[1]": "2.5",
		"join(needs.*.result)": "success,Failure", "join(needs.*.outputs.*, '+')": "1", "needs.*.result": "Array",
		"contains(needs.*.result, 'failure')": "true", "contains(needs.*.result, 'fail')": "false", "contains(toJSON(needs), 'fail')": "true",
		"needs.*.result == 'failure'": "false", "startsWith('Abc', 'aB')": "true", "endsWith('abc', 'b')": "false",
		"format('{{{1}}} {0}', 'a', 2)": "{2} a", "case(false, 1, true, 2, 3)": "2",
		"toJSON(needs.a)": "{\n  \"result\": \"Failure\",\n  \"outputs\": {}\n}",
	} {
		template, err := Parse("${{ " + source + " }}")
		if err != nil {
			t.Fatal(err)
		}
		s := scope(&Facts{})
		v, err := s.Value(template)
		if got, known := s.Text(v); err != nil || !known || got != want {
			t.Errorf("%s: want %q, got %q, %v", source, want, got, err)
		}
	}
}

// outcomes answers each question both ways, and gathers what the condition can be.
func outcomes(facts *Facts, condition *Template, seen map[Truth]bool) {
	truth, _ := scope(facts).Condition(condition)
	if truth.Question == nil {
		seen[truth] = true
		return
	}
	outcomes(facts.With(truth.Question, true), condition, seen)
	outcomes(facts.With(truth.Question, false), condition, seen)
}

func TestUnknownValuesStayConsistent(t *testing.T) {
	for source, want := range map[string][2]bool{
		"vars.a == 'x'":                                        {true, true},
		"vars.a == 'x' || vars.a != 'X'":                       {true, false},
		"vars.a == 'x' && vars.a == 'y'":                       {false, true},
		"vars.a == 'x' && vars.b == 'y'":                       {true, true},
		"!vars.a && vars.a == 'x'":                             {false, true},
		"startsWith(vars.a, 'ab') && !startsWith(vars.a, 'a')": {false, true},
		"startsWith(vars.a, 'a') && !startsWith(vars.a, 'ab')": {true, true},
		"startsWith(vars.a, 'a') && vars.a == 'b'":             {false, true},
		"fromJSON(vars.a) && vars.a != 'true'":                 {false, true},
		"format('{0}-', vars.a) == 'x-'":                       {true, true},
	} {
		condition, err := ParseCondition(source)
		if err != nil {
			t.Fatal(err)
		}
		seen := map[Truth]bool{}
		if outcomes(&Facts{}, condition, seen); [2]bool{seen[Yes], seen[No]} != want {
			t.Errorf("%s: can be true and false: want %v, got %v", source, want, seen)
		}
	}
}

func TestFaultOfAnExpression(t *testing.T) {
	condition, _ := ParseCondition("fromJSON(needs.a.outputs.missing)")
	if holds, breaks := scope(&Facts{}).Condition(condition); holds != No || breaks != Yes {
		t.Errorf("holds %v, breaks %v", holds, breaks)
	}
}
