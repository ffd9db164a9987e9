package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/proof-of-teeth/teeth/reports"
)

const program = "bin/teeth"

// timed is one `teeth run`, from the start of the process to its end.
type timed struct {
	seconds float64
	// peak is the most memory, in MiB, that it and its servers held at once.
	peak     int
	evidence reports.Evidence
}

func (t timed) mutants() (n float64) {
	for _, s := range t.evidence.Suites {
		n += float64(len(s.Mutants))
	}
	return n
}

// run returns an error unless every case passed and every mutant was judged.
func run(ctx context.Context, dir string, args ...string) (t timed, err error) {
	var said bytes.Buffer
	cmd := exec.CommandContext(ctx, program, append([]string{"run", "--out", dir}, args...)...)
	cmd.Stdout, cmd.Stderr = &said, &said
	started := time.Now()
	if err := cmd.Start(); err != nil {
		return t, err
	}
	ended := make(chan error)
	go func() { ended <- cmd.Wait() }()
	for ticks := time.Tick(time.Second); t.seconds == 0; {
		select {
		case <-ticks:
			t.peak = max(t.peak, memory(strconv.Itoa(cmd.Process.Pid))>>10)
		case <-ended:
			t.seconds = time.Since(started).Seconds()
		}
	}
	if code := cmd.ProcessState.ExitCode(); code != 0 && code != 3 {
		return t, fmt.Errorf("teeth run %s: exit %d\n%s", strings.Join(args, " "), code, &said)
	}
	text, err := os.ReadFile(filepath.Join(dir, reports.EvidenceFile))
	if err != nil {
		return t, err
	}
	return t, json.Unmarshal(text, &t.evidence)
}

// perMutant takes the time of the cases alone off that of a run with all mutants.
func perMutant(ctx context.Context, dir string, args ...string) (cases, all timed, seconds float64, err error) {
	if cases, err = run(ctx, dir, append(args, "--mutants", "none")...); err == nil {
		all, err = run(ctx, dir, append(args, "--mutants", "all")...)
	}
	return cases, all, (all.seconds - cases.seconds) / all.mutants(), err
}

var proportional = regexp.MustCompile(`(?m)^Pss: +(\d+)`)

// memory is the KiB of a process and all below it. A page that several share counts once.
func memory(pid string) (kib int) {
	summary, _ := os.ReadFile("/proc/" + pid + "/smaps_rollup")
	if m := proportional.FindSubmatch(summary); m != nil {
		kib, _ = strconv.Atoi(string(m[1]))
	}
	lists, _ := filepath.Glob("/proc/" + pid + "/task/*/children")
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			kib += memory(child)
		}
	}
	return kib
}
