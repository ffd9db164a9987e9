// Package helm renders a chart as `helm template` does, with no cluster and no network.
package helm

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/common/util"
	"helm.sh/helm/v4/pkg/chart/loader/archive"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/engine"

	"github.com/proof-of-teeth/teeth/clusters/components"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// Release is a chart and what it is rendered with.
type Release struct {
	// Name is the chart's by default, and Namespace is `default`.
	Name, Namespace string
	// At is the entry that names the chart.
	At    *source.Node
	Chart []*archive.BufferedFile
	// Files are the chart's files that are text, by their path in it.
	Files map[string]*source.File
	// Values are laid over the chart's own, in order.
	Values []*source.Node
}

// Render returns the release's objects, its CRDs first and its tests left out.
func (r Release) Render() (objects []*source.Node, _ error) {
	crds, rendered, err := r.run()
	if err != nil {
		return nil, r.fault(err)
	}
	sources := r.sources()
	for _, texts := range []map[string]string{crds, rendered} {
		for _, name := range slices.Sorted(maps.Keys(texts)) {
			if strings.HasSuffix(name, "NOTES.txt") || strings.TrimSpace(texts[name]) == "" {
				continue
			}
			documents, err := source.Rendered(texts[name], r.file(name, texts[name]), sources).Parse(nil)
			if err == nil {
				documents, err = source.Objects(documents)
			}
			if err != nil {
				return nil, err
			}
			objects = append(objects, slices.DeleteFunc(documents, isTest)...)
		}
	}
	return r.inNamespace(objects), nil
}

func isTest(object *source.Node) bool {
	return strings.HasPrefix(object.Get("metadata", "annotations", "helm.sh/hook").Text(), "test")
}

// run returns the texts of the CRDs and of the templates, by paths that start with the chart's name.
func (r Release) run() (crds, rendered map[string]string, err error) {
	c, err := loader.LoadFiles(r.Chart)
	if err != nil {
		return nil, nil, err
	}
	for _, needed := range c.Metadata.Dependencies {
		if !slices.ContainsFunc(c.Dependencies(), func(sub *chart.Chart) bool { return sub.Name() == needed.Name }) {
			return nil, nil, fmt.Errorf("its dependency %s is not in charts/, where `helm dependency build` puts it", needed.Name)
		}
	}
	given := map[string]any{}
	for _, layer := range r.Values {
		values, err := loader.LoadValues(strings.NewReader(layer.Compact()))
		if err != nil {
			return nil, nil, err
		}
		given = loader.MergeMaps(given, values)
	}
	if err := chartutil.ProcessDependencies(c, given); err != nil {
		return nil, nil, err
	}
	capabilities := common.DefaultCapabilities.Copy()
	version, err := common.ParseKubeVersion(components.Kubernetes(components.DefaultKubernetes).Version)
	if err != nil {
		return nil, nil, err
	}
	capabilities.KubeVersion = *version
	options := common.ReleaseOptions{Name: cmp.Or(r.Name, c.Name()), Namespace: cmp.Or(r.Namespace, "default"), Revision: 1, IsInstall: true}
	values, err := util.ToRenderValuesWithSchemaValidation(c, given, options, capabilities, true)
	if err != nil {
		return nil, nil, err
	}
	merged, err := values.Table("Values")
	if err != nil {
		return nil, nil, err
	}
	if err := validate(c, merged); err != nil {
		return nil, nil, err
	}
	crds = map[string]string{}
	for _, crd := range c.CRDObjects() {
		crds[crd.Filename] = string(crd.File.Data)
	}
	rendered, err = engine.Render(c, values)
	return crds, rendered, err
}

// validate takes the place of Helm's own check, which fetches whatever a schema refers to.
func validate(c *chart.Chart, values common.Values) error {
	for _, sub := range c.Dependencies() {
		own, _ := values.Table(sub.Name()) // a subchart without values has none to check
		if err := validate(sub, own); err != nil {
			return err
		}
	}
	if c.Schema == nil {
		return nil
	}
	const name = "values.schema.json"
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(c.Schema))
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	if err := compiler.AddResource("file:///"+name, document); err != nil {
		return err
	}
	schema, err := compiler.Compile("file:///" + name)
	if err != nil {
		return fmt.Errorf("%s must stand alone, for teeth fetches nothing: %w", name, err)
	}
	return schema.Validate(values.AsMap())
}

// sources lists where a rendered line may come from: the given values, the last first, and then the chart.
func (r Release) sources() (files []*source.File) {
	for _, layer := range slices.Backward(r.Values) {
		files = append(files, layer.File())
	}
	for _, name := range slices.Sorted(maps.Keys(r.Files)) {
		if path.Ext(name) != ".md" {
			files = append(files, r.Files[name])
		}
	}
	return slices.DeleteFunc(files, func(f *source.File) bool { return f == nil })
}

// file finds a template by Helm's name for it. That of a packed or renamed subchart stands for itself.
func (r Release) file(name, text string) *source.File {
	_, within, _ := strings.Cut(name, "/")
	if file := r.Files[within]; file != nil {
		return file
	}
	top := r.Files["Chart.yaml"]
	file, _ := source.NewFile(path.Join(path.Dir(top.Name), within), path.Join(path.Dir(top.Shown), within), []byte(strings.ToValidUTF8(text, "")))
	return file
}

var templateLine = regexp.MustCompile(`[^\s("/]+/([^\s():"]+):(\d+)`)

// fault points at the template that Helm's error names, if it names one.
func (r Release) fault(err error) error {
	const cure = "see that `helm template` accepts the chart with these values"
	for _, m := range templateLine.FindAllStringSubmatch(err.Error(), -1) {
		if file := r.Files[m[1]]; file != nil {
			line, _ := strconv.Atoi(m[2])
			return &source.Error{File: file.Shown, Line: line, Problem: "Helm cannot render this: " + err.Error(), Cure: cure}
		}
	}
	return r.At.Errorf(cure, "Helm cannot render the chart: %v", err)
}
