package formats

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"path"
	"strings"

	"github.com/proof-of-teeth/teeth/reports"
	"github.com/proof-of-teeth/teeth/reports/internal/attention"
)

// object is JSON whose shape a published schema gives.
type object = map[string]any

// sarifText keeps a user's text from being read as a link or a placeholder.
var sarifText = strings.NewReplacer(`[`, `\[`, `]`, `\]`, `{`, `{{`, `}`, `}}`)

func writeSARIF(w io.Writer, e *reports.Evidence) error {
	rules, results, notifications := []object{}, []object{}, []object{}
	for _, topic := range attention.Topics {
		rules = append(rules, object{"id": topic.ID, "shortDescription": object{"text": topic.Meaning}})
	}
	for _, item := range attention.All(e) {
		result := object{"level": item.Severity, "message": object{"text": sarifText.Replace(item.Text())}}
		if item.Suite == nil {
			notifications = append(notifications, result)
			continue
		}
		// Code scanning drops a result without a place.
		if item.File == "" && len(item.Suite.Cases) > 0 {
			item.Position = reports.Position{File: item.Suite.Locate(item.Suite.Cases[0].File), Line: 1}
		}
		place := url.URL{Path: item.File}
		if path.IsAbs(item.File) {
			place.Scheme = "file"
		}
		result["ruleId"] = item.Topic.ID
		result["partialFingerprints"] = object{"teeth/v1": fmt.Sprintf("%.16x", sha256.Sum256([]byte(item.Suite.Title()+"\n"+item.Subject)))}
		result["locations"] = []object{{"physicalLocation": object{"artifactLocation": object{"uri": place.String()}, "region": object{"startLine": max(1, item.Line)}}}}
		results = append(results, result)
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", " ")
	return encoder.Encode(object{
		"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0",
		"runs": []object{{
			"tool":        object{"driver": object{"name": "teeth", "version": e.Teeth, "informationUri": "https://github.com/proof-of-teeth/teeth", "rules": rules}},
			"invocations": []object{{"executionSuccessful": e.Result != reports.Incomplete, "toolExecutionNotifications": notifications}},
			"results":     results,
			"properties":  object{"result": e.Result},
		}},
	})
}
