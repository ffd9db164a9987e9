package simulation

import (
	"strings"

	"github.com/proof-of-teeth/teeth/cases/release/expression"
)

// OutputsSet ends the name of the unknown value that says how far a job got before its mishap.
const OutputsSet = "-set"

// publish sets the outputs that later jobs see. A job that did not run has none.
func (p *playing) publish(outputs *expression.Object) {
	published, prefix := &expression.Object{}, strings.ToLower(p.Job.Path)+".outputs"
	if p.outputs = published; p.Runs == no {
		return
	}
	set := p.Runs
	if mishap := p.mishap(); mishap != 0 && p.Fault.Step == nil && p.Job.Calls == nil && (len(outputs.Keys()) > 0 || p.Job.Uses != "") {
		late := expression.Unknown{Name: prefix + OutputsSet, Label: "whether " + p.Job.String() + " has set its outputs by then", Type: expression.Boolean}
		set = set.And(p.Truthy(late))
	}
	for _, key := range outputs.Keys() {
		name, v := prefix+"."+strings.ToLower(key), outputs.Get(key)
		if u, unknown := v.(expression.Unknown); unknown {
			u.Label = name
			v = u
		}
		if given := p.Given[name]; given != nil {
			v = given
		}
		published.Set(key, set.Pick(v, expression.String("")))
	}
	if p.Job.Uses != "" && p.Job.Calls == nil {
		remote := expression.Unknown{Name: prefix, Type: expression.Text, Doubt: p.Job.Handed()}
		published.Rest = func(key string) value { return set.Pick(remote.Property(key), expression.String("")) }
	}
}

// assign copies a map's values as texts. If sparse, an empty one replaces no other, as among the legs of a matrix.
func (f *frame) assign(to *expression.Object, from value, sparse bool) {
	object, known := from.(*expression.Object)
	if !known {
		if u, unknown := from.(expression.Unknown); unknown {
			to.Rest = func(key string) value { return u.Property(key) }
		}
		return
	}
	for _, key := range object.Keys() {
		v := f.StringOf(object.Get(key))
		if text, known := v.(expression.String); !sparse || !known || text != "" || !to.Has(key) {
			to.Set(key, v)
		}
	}
}
