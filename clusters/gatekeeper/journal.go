package gatekeeper

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"regexp"
	"strings"
)

// journal reads Gatekeeper's log, the only place where a dry run's violations
// show, and where each names its constraint's kind. Gatekeeper writes a
// request's lines before it answers, so nothing has to be waited for.
type journal struct {
	path   string
	offset int64
	// open is the record that the last read ended in.
	open string
}

// record is one entry of the log.
type record struct {
	Level, Message string `json:"-"`

	Event string `json:"event_type"`
	Error string `json:"error"`
	Agent string `json:"user agent"`
	// Scan identifies an audit, and Visited is a kind that it has come to.
	Scan    string `json:"audit_id"`
	Visited string `json:"kind"`

	ConstraintKind string   `json:"constraint_kind"`
	Constraint     string   `json:"constraint_name"`
	Action         string   `json:"constraint_action"`
	ScopedActions  []string `json:"constraint_enforcement_actions"`
	Details        json.RawMessage

	Group     string `json:"resource_group"`
	Kind      string `json:"resource_kind"`
	Namespace string `json:"resource_namespace"`
	Name      string `json:"resource_name"`
	User      string `json:"request_username"`
}

// recordStart is the time, the level and the logger. The message follows, over
// as many lines as it has, and then a tab and the fields as JSON.
var recordStart = regexp.MustCompile(`^\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-]\d{4})\t(\w+)\t(?:[\w.-]+\t)?`)

// next returns the records with fields that were written since the last call.
func (j *journal) next() (records []record, err error) {
	file, err := os.Open(j.path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	if _, err := file.Seek(j.offset, io.SeekStart); err != nil {
		return nil, err
	}
	text, err := io.ReadAll(file)
	if err != nil {
		return nil, err
	}
	text = text[:bytes.LastIndexByte(text, '\n')+1]
	j.offset += int64(len(text))
	for line := range strings.Lines(string(text)) {
		if recordStart.MatchString(line) {
			j.open = ""
		}
		j.open += line
		var r record
		tab := strings.LastIndex(line, "\t{\"")
		if tab < 0 || json.Unmarshal([]byte(line[tab+1:]), &r) != nil {
			continue
		}
		if start := recordStart.FindStringSubmatch(j.open); start != nil {
			r.Level, r.Message = start[1], j.open[min(len(start[0]), len(j.open)-len(line)+tab):len(j.open)-len(line)+tab]
			records = append(records, r)
		}
	}
	return records, nil
}
