package suites

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/proof-of-teeth/teeth/clusters/world"
)

func TestPackedChartWithSubchart(t *testing.T) {
	files := fstest.MapFS{}
	for name, text := range map[string]string{
		"shop/Chart.yaml": "{apiVersion: v2, name: shop, version: 1.0.0, dependencies: [{name: extra, version: 1.0.0, condition: extra.wanted}]}",
		"shop/crds/widget.yaml": `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.example.com},
			spec: {group: example.com, scope: Namespaced, names: {kind: Widget}}}`,
		"shop/templates/all.yaml": "{apiVersion: example.com/v1, kind: Widget, metadata: {name: w}}\n---\n" +
			"{apiVersion: v1, kind: Namespace, metadata: {name: other}}\n---\n{apiVersion: v1, kind: Secret, metadata: {name: s, namespace: other}}",
		"shop/charts/extra/Chart.yaml":         "{apiVersion: v2, name: extra, version: 1.0.0}",
		"shop/charts/extra/templates/map.yaml": "\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .Values.name }}",
	} {
		files[name] = &fstest.MapFile{Data: []byte(text)}
	}
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	archive := tar.NewWriter(zipper)
	if err := errors.Join(archive.AddFS(files), archive.Close(), zipper.Close()); err != nil {
		t.Fatal(err)
	}
	always := []string{
		"CustomResourceDefinition/widgets.example.com shop.tgz/crds/widget.yaml:1", "Namespace/other shop.tgz/templates/all.yaml:3",
		"Secret/other/s shop.tgz/templates/all.yaml:5", "Widget/front/w shop.tgz/templates/all.yaml:1",
	}
	for wanted, want := range map[bool][]string{false: always, true: append([]string{"ConfigMap/front/m shop.tgz/charts/extra/templates/map.yaml:2"}, always...)} {
		f := newFolder(location{fsys: fstest.MapFS{"shop.tgz": {Data: packed.Bytes()}}, dir: "."})
		objects, err := f.chart(world.Object("{chart: shop.tgz, namespace: front, values: {extra: {wanted: %t, name: m}}}", wanted))
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, object := range objects {
			got = append(got, object.Label()+" "+object.Position().String())
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Errorf("with the subchart wanted %t: %q", wanted, got)
		}
	}
}
