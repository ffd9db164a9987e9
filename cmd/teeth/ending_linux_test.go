package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/proof-of-teeth/teeth/reports"
)

// running is a run of teeth with a temporary folder of its own, by which its processes are known.
type running struct {
	*exec.Cmd
	tmp, out string
}

func start(t *testing.T, args ...string) running {
	t.Helper()
	r := running{tmp: t.TempDir(), out: t.TempDir()}
	r.Cmd = exec.Command("teeth", append(args, "--out", r.out)...)
	r.Env = append(os.Environ(), "TMPDIR="+r.tmp, "TEETH_CACHE="+cache(t))
	if err := r.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = r.Process.Kill() })
	return r
}

// children maps the name of each process that was started for the run to its id.
func (r running) children() map[string]int {
	found := map[string]int{}
	commands, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, file := range commands {
		if text, _ := os.ReadFile(file); strings.Contains(string(text), r.tmp) {
			program, _, _ := strings.Cut(string(text), "\x00")
			found[filepath.Base(program)], _ = strconv.Atoi(filepath.Base(filepath.Dir(file)))
		}
	}
	return found
}

var listener = regexp.MustCompile(`(?m)^\s*\d+: (\w+):\w+ \S+ 0A (?:\S+\s+){5}(\d+)`)

// listening returns the addresses, as the kernel writes them, on which a process listens.
func listening(pid int) (addresses []string) {
	links, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))
	owned := map[string]bool{}
	for _, link := range links {
		target, _ := os.Readlink(link)
		owned[target] = true
	}
	for _, table := range []string{"tcp", "tcp6"} {
		text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/net/%s", pid, table))
		for _, m := range listener.FindAllStringSubmatch(string(text), -1) {
			if owned["socket:["+m[2]+"]"] {
				addresses = append(addresses, m[1])
			}
		}
	}
	return addresses
}

func (r running) leavesNothing(g Gomega) reports.Evidence {
	g.Eventually(r.children, 20*time.Second).Should(BeEmpty())
	g.Eventually(func() ([]os.DirEntry, error) { return os.ReadDir(r.tmp) }, 20*time.Second).Should(BeEmpty())
	text, err := os.ReadFile(filepath.Join(r.out, reports.EvidenceFile))
	g.Expect(err).NotTo(HaveOccurred())
	var evidence reports.Evidence
	g.Expect(json.Unmarshal(text, &evidence)).To(Succeed())
	return evidence
}

func TestHoweverARunEndsNothingIsLeft(t *testing.T) {
	for _, c := range []struct {
		name, victim string
		signal       syscall.Signal
		code         int
		says         string
	}{
		{"Ctrl-C", "teeth", syscall.SIGINT, 4, "the run was stopped"},
		{"SIGTERM", "teeth", syscall.SIGTERM, 4, "the run was stopped"},
		{"SIGKILL", "teeth", syscall.SIGKILL, -1, "the run has not ended"},
		{"the API server crashes", "kube-apiserver", syscall.SIGKILL, 4, "kube-apiserver stopped unexpectedly"},
		{"etcd crashes", "etcd", syscall.SIGKILL, 4, "etcd stopped unexpectedly"},
	} {
		t.Run(c.name, func(t *testing.T) {
			g := NewWithT(t)
			r := start(t, "run", "provenance", "--isolate")
			for _, server := range []string{"etcd", "kube-apiserver"} {
				g.Eventually(func() []string { return listening(r.children()[server]) }, time.Minute).Should(HaveEach("0100007F"), "only on loopback")
			}
			victims := r.children()
			victims["teeth"] = r.Process.Pid
			g.Expect(victims[c.victim]).To(BeNumerically(">", 1))
			g.Expect(syscall.Kill(victims[c.victim], c.signal)).To(Succeed())

			g.Expect(exitCode(r.Wait())).To(Equal(c.code))
			evidence := r.leavesNothing(g)
			g.Expect(evidence.Result).To(Equal(reports.Incomplete))
			g.Expect(json.Marshal(evidence)).To(ContainSubstring(c.says))
		})
	}
}

func TestTwoRunsAtOnceKeepTheirOwnVerdicts(t *testing.T) {
	g := NewWithT(t)
	runs := map[reports.Result]running{reports.Pass: start(t, "run", "provenance"), reports.Fail: start(t, "run", "provenance", "--set", "digest=0")}
	for want, r := range runs {
		_ = r.Wait()
		g.Expect(r.leavesNothing(g).Result).To(Equal(want))
	}
}
