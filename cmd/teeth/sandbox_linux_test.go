//go:build conformance

package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/proof-of-teeth/teeth/reports"
)

// hostState is all that a sandbox could change outside its namespaces.
const hostState = `
ip -o link; ip -o address | cut -d'\' -f1; ip route show table all; ip rule; ip netns list
iptables-save | grep -v '^#' | sed 's/\[[0-9:]*\]//'; ipset list -n
grep -E 'cgroup|bpf|cilium' /proc/self/mounts; ls /sys/fs/bpf /run/cilium; bpftool cgroup tree
sysctl -a | grep -E '^(net\.|kernel\.(unprivileged_bpf|timer_migration|panic)|vm\.(overcommit|panic))' | grep -v '_count ='
true
`

func host(g Gomega) string {
	state, err := exec.Command("/bin/sh", "-c", hostState).Output()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(string(state)).To(And(ContainSubstring("LOOPBACK"), ContainSubstring("net.ipv4.ip_forward")))
	return string(state)
}

// descendants maps the id of each process below pid to its name.
func descendants(pid int) map[int]string {
	found := map[int]string{}
	lists, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, file := range lists {
		text, _ := os.ReadFile(file)
		head, tail, _ := strings.Cut(string(text), ") ")
		id, name, _ := strings.Cut(head, " (")
		if fields := strings.Fields(tail); len(fields) > 1 && fields[1] == strconv.Itoa(pid) {
			child, _ := strconv.Atoi(id)
			found[child] = name
			for below, name := range descendants(child) {
				found[below] = name
			}
		}
	}
	return found
}

func TestConformanceTheSandboxLeavesTheHostAsItWas(t *testing.T) {
	for _, c := range []struct {
		victim, says string
		code         int
	}{{"teeth", "the run has not ended", -1}, {"cilium-agent", "cilium-agent stopped unexpectedly", 4}} {
		t.Run("kill -9 "+c.victim, func(t *testing.T) {
			g := NewWithT(t)
			before := host(g)
			r := start(t, "run", "isolation", "--mutants", "all")
			var started map[int]string
			victims := map[string]int{"teeth": r.Process.Pid}
			g.Eventually(func() (pods []string) {
				started = descendants(r.Process.Pid)
				for pid, name := range started {
					if name == "cilium-agent" {
						victims[name] = pid
						pods, _ = filepath.Glob("/proc/" + strconv.Itoa(pid) + "/root/run/netns/p*")
					}
				}
				return pods
			}, 15*time.Minute, 100*time.Millisecond).Should(ContainElement(HaveSuffix("p0004")))
			g.Expect(host(g)).To(Equal(before))

			g.Expect(syscall.Kill(victims[c.victim], syscall.SIGKILL)).To(Succeed())
			g.Expect(exitCode(r.Wait())).To(Equal(c.code))
			evidence := r.leavesNothing(g)
			g.Expect(evidence.Result).To(Equal(reports.Incomplete))
			g.Expect(json.Marshal(evidence)).To(ContainSubstring(c.says))
			for pid, name := range started {
				g.Eventually(func() []byte {
					command, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/cmdline")
					return command
				}, 20*time.Second).Should(BeEmpty(), name)
			}
			g.Expect(host(g)).To(Equal(before))
		})
	}
}
