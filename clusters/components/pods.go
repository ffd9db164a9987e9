package components

import (
	"io"
	"io/fs"

	"github.com/proof-of-teeth/teeth/fixtures"
)

// The program of Probe, and the folder of CiliumChart.
const ProbeProgram, Chart = "probe", "chart"

// Probe is the program that runs in probe pods.
func Probe() Component {
	return Component{
		Name: "probe", Key: "probe", Version: "v1", Minutes: 1,
		Programs: []Program{{Name: ProbeProgram, Version: "v1", pin: "probe", pkg: "./fixtures/probe", sources: fixtures.Probe, forPods: true}},
	}
}

// CiliumChart is Cilium's Helm chart, which needs no build.
func CiliumChart() Component {
	c := Cilium()
	return Component{Name: "cilium-chart", Key: "cilium-chart", Version: c.Version, Minutes: 1,
		pin: "cilium", module: c.module, folders: map[string]string{Chart: "install/kubernetes/cilium"}}
}

func hashFiles(sum io.Writer, files fs.FS) {
	if files == nil {
		return
	}
	_ = fs.WalkDir(files, ".", func(name string, _ fs.DirEntry, _ error) error { // embedded files can be read
		text, _ := fs.ReadFile(files, name)
		_, err := sum.Write(text)
		return err
	})
}
