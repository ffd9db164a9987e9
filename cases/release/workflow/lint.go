package workflow

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/rhysd/actionlint"

	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

const (
	expressionCure = "correct the expression; text goes in single quotes"
	syntaxCure     = "correct it, since GitHub runs no job of an invalid workflow"
)

// refusals picks out, by actionlint's rule, what GitHub refuses. The rest,
// such as reading a job that is not in `needs`, runs and is judged as it runs.
var refusals = map[string]*regexp.Regexp{
	"syntax-check":  regexp.MustCompile(``),
	"id":            regexp.MustCompile(``),
	"workflow-call": regexp.MustCompile(``),
	"job-needs":     regexp.MustCompile(`cyclic|previously defined`),
	"events":        regexp.MustCompile(`unknown Webhook event|^both `),
	"expression":    regexp.MustCompile(`is not allowed here|^undefined (variable|function)|^number of arguments|while (lexing|parsing)|^parser did not`),
}

type linted struct {
	notes []proof.Note
	err   error
}

func (l *Loader) lint(root *source.Node) linted {
	if _, done := l.linted[root]; !done {
		if l.linted == nil {
			l.linted = map[*source.Node]linted{}
		}
		l.linted[root] = lint(root)
	}
	return l.linted[root]
}

// lint gives actionlint the tree written out, since a mutant has no text of its own.
func lint(root *source.Node) (report linted) {
	if report.err = cmp.Or(checkNeeds(root), checkMergeKeys(root)); report.err != nil {
		return report
	}
	text := []byte(root.YAML())
	parsed, findings := actionlint.Parse(text)
	if parsed != nil && !slices.ContainsFunc(findings, func(finding *actionlint.Error) bool { return !tolerated(finding.Message) }) {
		findings = append(findings, applyRules(parsed)...)
	}
	if len(findings) == 0 {
		return report
	}
	slices.SortStableFunc(findings, func(a, b *actionlint.Error) int {
		return cmp.Or(a.Line-b.Line, a.Column-b.Column, cmp.Compare(a.Message, b.Message))
	})
	origin := origins(root, text)
	for _, finding := range findings {
		at, message := origin(finding.Line), renderedPosition.ReplaceAllString(finding.Message, "")
		switch refused := refusals[finding.Kind]; {
		case refused == nil || !refused.MatchString(message) || tolerated(message):
			report.notes = append(report.notes, proof.Note{Position: at.Position(), Text: message})
		case finding.Kind == "job-needs":
			return linted{err: at.Errorf("remove one of these from `needs`", "%s", message)}
		case finding.Kind == "expression":
			return linted{err: at.Errorf(expressionCure, "%s", message)}
		default:
			return linted{err: at.Errorf(syntaxCure, "%s", message)}
		}
	}
	return report
}

var unexpectedKey = regexp.MustCompile(`^unexpected key ".*" for "(\w+)" section`)

// tolerated reports whether a message is about a key of an event, where GitHub ignores those that it does not know.
func tolerated(message string) bool {
	match := unexpectedKey.FindStringSubmatch(message)
	if match == nil {
		return false
	}
	_, event := actionlint.AllWebhookTypes[match[1]]
	return event
}

var renderedPosition = regexp.MustCompile(`\.? previously defined at line:\d+,col:\d+| at line:\d+,col:\d+`)

// applyRules leaves out the rules that read files, start programs or know only today's runners and actions.
func applyRules(parsed *actionlint.Workflow) (findings []*actionlint.Error) {
	actions, workflows := actionlint.NewLocalActionsCache(nil, nil), actionlint.NewLocalReusableWorkflowCache(nil, "", nil)
	rules := []actionlint.Rule{
		actionlint.NewRuleMatrix(), actionlint.NewRuleShellName(), actionlint.NewRuleEvents(), actionlint.NewRuleJobNeeds(),
		actionlint.NewRuleEnvVar(), actionlint.NewRuleID(), actionlint.NewRuleGlob(), actionlint.NewRuleWorkflowCall("", workflows),
		actionlint.NewRuleExpression(actions, workflows), actionlint.NewRuleDeprecatedCommands(), actionlint.NewRuleIfCond(),
	}
	visitor := actionlint.NewVisitor()
	for _, rule := range rules {
		visitor.AddPass(rule)
	}
	_ = visitor.Visit(parsed) // only the rules that start programs can fail
	for _, rule := range rules {
		findings = append(findings, rule.Errs()...)
	}
	return findings
}

// origins maps a line of the written-out text to the node of the author's that it came from.
func origins(root *source.Node, text []byte) func(line int) *source.Node {
	byLine := map[int]*source.Node{}
	var pair func(written, original *source.Node)
	pair = func(written, original *source.Node) {
		if original.File() != nil && byLine[written.Position().Line] == nil {
			byLine[written.Position().Line] = original
		}
		for i := range min(len(written.Fields), len(original.Fields)) {
			pair(written.Fields[i].Key, original.Fields[i].Key)
			pair(written.Fields[i].Value, original.Fields[i].Value)
		}
		for i := range min(len(written.Items), len(original.Items)) {
			pair(written.Items[i], original.Items[i])
		}
	}
	if file, err := source.NewFile("", "", text); err == nil {
		if documents, _ := file.Parse(nil); len(documents) == 1 {
			pair(documents[0], root)
		}
	}
	return func(line int) *source.Node {
		for ; line > 0; line-- {
			if n := byLine[line]; n != nil {
				return n
			}
		}
		return root
	}
}

// checkNeeds points at the unknown id itself, where actionlint points at the job.
func checkNeeds(root *source.Node) error {
	var ids []string
	for _, f := range root.Get("jobs").Entries() {
		ids = append(ids, f.Key.Text())
	}
	for _, f := range root.Get("jobs").Entries() {
		for _, need := range Words(f.Value.Get("needs")) {
			if !slices.ContainsFunc(ids, func(id string) bool { return strings.EqualFold(id, need.Text()) }) {
				return need.Errorf(source.Choose(need.Text(), ids), "`%s` needs %q, and there is no such job", f.Key.Text(), need.Text())
			}
		}
	}
	return nil
}

// checkMergeKeys looks at the author's text, since the tree has its merges made.
func checkMergeKeys(root *source.Node) error {
	if root.File() == nil || !strings.Contains(root.File().Text(), "<<:") {
		return nil
	}
	_, findings := actionlint.Parse([]byte(root.File().Text()))
	for _, finding := range findings {
		if strings.Contains(finding.Message, "merge key") {
			return &source.Error{File: root.File().Shown, Line: finding.Line, Problem: finding.Message, Cure: "write the keys out, or use a plain alias"}
		}
	}
	return nil
}
