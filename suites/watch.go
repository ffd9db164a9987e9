package suites

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"time"

	"github.com/proof-of-teeth/teeth/clusters"
	"github.com/proof-of-teeth/teeth/internal/source"
	"github.com/proof-of-teeth/teeth/reports"
)

// Watch runs the suites, and again those whose files change, on clusters that
// it keeps until ctx ends. It tells report of each run twice: when the cases
// have passed, and with the mutants. A fault in the files comes as an error.
func (p *Plan) Watch(ctx context.Context, report func(*reports.Evidence, error)) {
	w := &watcher{options: p.options, entries: map[string]watched{}, files: map[string]string{}}
	for _, minor := range p.options.Kubernetes {
		w.fleets = append(w.fleets, p.fleet(minor))
		defer w.fleets[len(w.fleets)-1].Close()
	}
	w.note(p)
	for ctx.Err() == nil {
		// The files are looked at before they are read, so that no edit falls between.
		for name := range w.files {
			w.files[name] = stamp(name)
		}
		plan, err := Load(w.options)
		if fault := new(source.Error); errors.As(err, &fault) {
			w.files[fault.File] = stamp(fault.File)
		}
		if err != nil {
			report(nil, err)
		} else {
			w.note(plan)
			w.run(ctx, plan, report)
		}
		w.await(ctx)
	}
}

type watcher struct {
	options Options
	fleets  []*clusters.Fleet
	// files holds the stamp of each file and folder that is watched.
	files   map[string]string
	entries map[string]watched
}

// watched is a suite's last evidence, and the inputs that it is for.
type watched struct {
	inputs  map[string]string
	entries []reports.Suite
}

// stamp changes with a file's content, and with the names of the manifests in a folder.
func stamp(name string) string {
	if entries, err := os.ReadDir(name); err == nil {
		return fmt.Sprint(slices.DeleteFunc(entries, func(e os.DirEntry) bool { return !isManifest(e.Name()) && !isSuiteFile(e.Name()) }))
	}
	info, err := os.Stat(name)
	if err != nil {
		return ""
	}
	return fmt.Sprint(info.Size(), info.ModTime())
}

func (w *watcher) note(p *Plan) {
	for _, s := range p.suites {
		for name := range s.files {
			for _, name := range []string{"/" + name, path.Dir("/" + name)} {
				if _, known := w.files[name]; !known && s.fsys == disk {
					w.files[name] = stamp(name)
				}
			}
		}
	}
}

func (w *watcher) changed() bool {
	for name, was := range w.files {
		if stamp(name) != was {
			return true
		}
	}
	return false
}

func (w *watcher) await(ctx context.Context) {
	ticks := time.NewTicker(50 * time.Millisecond)
	defer ticks.Stop()
	for ctx.Err() == nil && !w.changed() {
		<-ticks.C
	}
}

func (w *watcher) run(ctx context.Context, plan *Plan, report func(*reports.Evidence, error)) {
	all, due := plan.suites, *plan
	due.suites = slices.DeleteFunc(slices.Clone(all), func(s *suite) bool { return maps.Equal(s.digests(), w.entries[s.name].inputs) })
	depths := slices.Compact([]reports.Depth{reports.NoMutants, plan.options.Mutants})
	for _, due.options.Mutants = range depths {
		evidence := due.Pending()
		for _, s := range due.suites {
			delete(w.entries, s.name)
		}
		for _, fleet := range w.fleets {
			for _, entry := range due.proveAll(ctx, fleet) {
				w.entries[entry.Name] = watched{entries: append(w.entries[entry.Name].entries, entry)}
			}
		}
		for _, s := range all {
			evidence.Suites = append(evidence.Suites, w.entries[s.name].entries...)
		}
		if conclude(ctx, evidence); ctx.Err() != nil {
			return
		}
		report(evidence, nil)
		// A suite without inputs on record is run again after the next edit.
		due.suites = slices.DeleteFunc(due.suites, func(s *suite) bool { return w.entries[s.name].entries[0].Result != reports.Pass })
		if len(due.suites) == 0 || w.changed() {
			return
		}
	}
	for _, s := range due.suites {
		w.entries[s.name] = watched{s.digests(), w.entries[s.name].entries}
	}
}

func (s *suite) digests() map[string]string {
	digests := map[string]string{}
	for name, file := range s.files {
		digests[name] = file.Digest
	}
	return digests
}
