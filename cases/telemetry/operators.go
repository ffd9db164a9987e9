package telemetry

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/proof-of-teeth/teeth/cases/mutants"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

const engine = "collector"

var operators = []mutants.Operator{
	{Name: "remove-protocol", Level: proof.Rule, Engine: engine, Find: removeProtocols},
	{Name: "remove-processor", Level: proof.Rule, Engine: engine, Find: removeProcessors},
	{Name: "move-percentage", Level: proof.Fine, Engine: engine, Find: movePercentages},
}

func (j *judge) Mutants(level proof.Level) []mutants.Mutant {
	return mutants.Generate(operators, level, slices.DeleteFunc(slices.Clone(j.suite.Policies), func(p *source.Node) bool { return !isConfiguration(p) }))
}

// removeProtocols leaves a receiver's only protocol, without which it is invalid.
func removeProtocols(config *source.Node) (changes []mutants.Change) {
	for _, id := range used(config, "receivers") {
		protocols := source.Keys("receivers", id, "protocols")
		for _, f := range config.At(protocols).Entries() {
			if at := protocols.Key(f.Key.Text()); typeOf(id) == "otlp" && len(config.At(protocols).Entries()) > 1 {
				changes = append(changes, mutants.Change{Path: at, Edits: []source.Edit{{Path: at}}, Identity: at.String(), Description: fmt.Sprintf("%s can be deleted", at)})
			}
		}
	}
	return changes
}

// selecting are the processors that decide which traces go on. Counting cannot show the others.
var selecting = []string{"probabilistic_sampler", "tail_sampling", "filter"}

func removeProcessors(config *source.Node) (changes []mutants.Change) {
	for _, pipeline := range tracePipelines(config) {
		for _, change := range mutants.RemoveItems(config, pipelines.Key(pipeline.Key.Text(), "processors")) {
			if id := config.At(change.Path).Text(); slices.Contains(selecting, typeOf(id)) {
				change.Description = fmt.Sprintf("%s can be taken out of the pipeline %s", id, pipeline.Key.Text())
				changes = append(changes, change)
			}
		}
	}
	return changes
}

// movePercentages halves a sampler's share, and fixes one that comes from the environment.
func movePercentages(config *source.Node) (changes []mutants.Change) {
	for _, id := range used(config, "processors") {
		at := source.Keys("processors", id, "sampling_percentage")
		if config.At(at) == nil {
			continue
		}
		moved := 50.0
		if written, err := strconv.ParseFloat(config.At(at).Text(), 64); err == nil && written > 0 {
			moved = min(written, 100) / 2
		}
		changes = append(changes, mutants.Change{
			Path: at, Edits: []source.Edit{{Path: at, Value: source.FromValue(moved)}}, Identity: id + config.At(at).Written(),
			Description: fmt.Sprintf("%s can be %v", at, moved),
		})
	}
	return changes
}

func (j *judge) Hint(m mutants.Mutant) string {
	if m.Operator.Name == "remove-protocol" {
		return "add a `collect` case with `over: " + m.Path[len(m.Path)-1].Name() + "`"
	}
	return "add a `collect` case that expects `thinned`, with its `percent`"
}
