package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"

	"github.com/proof-of-teeth/teeth/clusters/packets"
)

// searchPath adds the folders of administrators' programs, which cron and some sudo settings leave out.
func searchPath() string { return os.Getenv("PATH") + ":/usr/local/sbin:/usr/sbin:/sbin" }

func find(programs ...string) string {
	for _, program := range programs {
		for dir := range strings.SplitSeq(searchPath(), ":") {
			if path, err := exec.LookPath(dir + "/" + program); err == nil {
				return path
			}
		}
	}
	return ""
}

// oldestClang is the first version that compiles the pinned Cilium's programs.
const oldestClang = 18

func clang() string {
	for version := oldestClang + 6; version >= oldestClang; version-- {
		if path := find(fmt.Sprint("clang-", version)); path != "" {
			return path
		}
	}
	path := find("clang")
	said, _ := exec.Command(path, "-dumpversion").Output()
	var version int
	if _, err := fmt.Sscanf(string(said), "%d", &version); err != nil || version < oldestClang {
		return ""
	}
	return path
}

// Lacks says what this machine lacks for a sandbox with the plugin, and how to get it. It is empty if nothing.
func Lacks(plugin packets.Plugin) string {
	if runtime.GOOS != "linux" {
		return "the sandbox needs Linux; run teeth in a Linux virtual machine or CI job"
	}
	if os.Geteuid() != 0 {
		return "the sandbox needs root; run teeth with `sudo -E`"
	}
	var packages []string
	need := func(path, debian string) {
		if path == "" {
			packages = append(packages, debian)
		}
	}
	need(find("unshare"), "util-linux")
	need(find("ip"), "iproute2")
	if plugin == packets.Cilium {
		need(clang(), "clang-19")
		need(find("iptables"), "iptables")
		need(find("ipset"), "ipset")
	}
	if len(packages) > 0 {
		return fmt.Sprintf("the sandbox needs %s; on Debian or Ubuntu, `apt-get install %s`", strings.Join(packages, ", "), strings.Join(packages, " "))
	}
	if said, err := exec.Command(find("unshare"), "--net", "--mount", "--pid", "--fork", "--mount-proc", "/bin/sh", "-c", ":").CombinedOutput(); err != nil {
		return fmt.Sprintf("the sandbox needs to make namespaces (%s); in a container, run it privileged", strings.TrimSpace(string(said)))
	}
	return ""
}
