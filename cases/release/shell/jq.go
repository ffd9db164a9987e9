package shell

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"strings"

	"github.com/itchyny/gojq"
)

// The exit statuses of jq.
const (
	jqFalse    = 1
	jqBadUsage = 2
	jqNoOutput = 4
	jqError    = 5
)

// jqCall is a command line of jq. Its values are of type any because gojq's are.
type jqCall struct {
	switches string
	operands []string
	names    []string
	values   []any
}

var jqSwitches = map[string]string{
	"--exit-status": "e", "--raw-output": "r", "--join-output": "j", "--compact-output": "c", "--null-input": "n",
	"--slurp": "s", "--raw-input": "R", "--sort-keys": "S", "--monochrome-output": "M",
}

func parseJQ(args []string) (c jqCall, err error) {
	for ; len(args) > 0; args = args[1:] {
		switch arg := args[0]; {
		case (arg == "--arg" || arg == "--argjson") && len(args) > 2:
			var value any = args[2]
			if arg == "--argjson" && json.Unmarshal([]byte(args[2]), &value) != nil {
				return c, status(jqBadUsage)
			}
			c.names, c.values, args = append(c.names, "$"+args[1]), append(c.values, value), args[2:]
		case jqSwitches[arg] != "":
			c.switches += jqSwitches[arg]
		case len(arg) < 2 || arg[0] != '-':
			c.operands = append(c.operands, arg)
		case strings.Trim(arg[1:], "erjcnsRSM") == "":
			c.switches += arg[1:]
		default:
			return c, errUnplayed
		}
	}
	if len(c.operands) == 0 {
		c.operands = []string{"."}
	}
	return c, nil
}

func (c jqCall) has(letter string) bool { return strings.Contains(c.switches, letter) }

// inputs returns the documents up to the first that is not JSON.
func (c jqCall) inputs(text string) (all []any, complete bool) {
	switch {
	case c.has("R") && c.has("s"):
		return []any{text}, true
	case c.has("R"):
		for line := range strings.Lines(text) {
			all = append(all, strings.TrimSuffix(line, "\n"))
		}
		return all, true
	}
	all = []any{}
	for decoder := json.NewDecoder(strings.NewReader(text)); ; {
		var document any
		err := decoder.Decode(&document)
		if err == nil {
			all = append(all, document)
			continue
		}
		if complete = errors.Is(err, io.EOF); complete && c.has("s") {
			return []any{all}, true
		}
		return all, complete
	}
}

func jq(p *process) error {
	c, err := parseJQ(p.args)
	if err != nil {
		return err
	}
	query, err := gojq.Parse(c.operands[0])
	if err != nil {
		return errUnplayed // jq may know syntax that gojq does not
	}
	inputs, complete := []any{nil}, true
	if !c.has("n") {
		text, err := p.input(c.operands[1:])
		if err != nil {
			return err
		}
		inputs, complete = c.inputs(text)
	}
	code, err := gojq.Compile(query, gojq.WithVariables(c.names), gojq.WithEnvironLoader(p.exported))
	// Versions of jq disagree on -e without input.
	if err != nil || len(inputs) == 0 && complete && c.has("e") {
		return errUnplayed
	}
	exit, verdicts := jqNoOutput, map[bool]bool{}
	if !c.has("e") {
		exit = 0
	}
	var out bytes.Buffer
	defer func() { _ = p.write(out.String()) }()
	for _, input := range inputs {
		results := code.RunWithContext(p.ctx, input, c.values...)
		for result, more := results.Next(); more; result, more = results.Next() {
			if err, failed := result.(error); failed {
				if halt, halted := errors.AsType[*gojq.HaltError](err); halted {
					return status(halt.ExitCode())
				}
				exit = jqError
				break
			}
			if c.write(&out, result); out.Len() > mostBytes {
				return p.machine.exceed(tooMuchText)
			}
			if exit = 0; c.has("e") && (result == nil || result == false) {
				exit = jqFalse
			}
			verdicts[exit == 0] = true
		}
	}
	if !complete {
		return status(jqError)
	}
	// With -e the last output decides. gojq goes through an object by key and jq as
	// it is written, so a mixed stream fails here only if it fails in jq for certain.
	if exit == jqFalse && verdicts[true] && iteration.MatchString(c.operands[0]) {
		return p.machine.giveUp("`jq -e` looks only at its last output, and the order of the outputs is not known")
	}
	return status(exit)
}

var iteration = regexp.MustCompile(`\[\]|\.\.`)

func (c jqCall) write(out *bytes.Buffer, result any) {
	text, isText := result.(string)
	encoded, _ := gojq.Marshal(result) // gojq can write whatever it makes
	switch {
	case isText && (c.has("r") || c.has("j")):
		out.WriteString(text)
	case c.has("c"):
		out.Write(encoded)
	default:
		_ = json.Indent(out, encoded, "", "  ")
	}
	if !c.has("j") {
		out.WriteByte('\n')
	}
}
