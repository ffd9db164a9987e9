# Components are built with these settings too, so that they share Go's cache with teeth.
export CGO_ENABLED := 0
export GOFLAGS += -trimpath

# Where `make images` puts its archives, and a Docker daemon that had to be started its data.
IMAGES ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/teeth-images
PLATFORMS ?= linux-amd64 linux-arm64 darwin-amd64 darwin-arm64
VERSION ?= $(shell git describe --tags --always --dirty)
WITH_KIND = TEETH_KIND=$(IMAGES)/kind.yaml hack/kind/docker.sh $(IMAGES)/docker
BUILT_IN = $(patsubst fixtures/%/teeth.yaml,%,$(wildcard fixtures/*/teeth.yaml))
COMPONENTS = kubernetes,cilium,kyverno,kyverno-cli,gatekeeper,collector,probe,cilium-chart

.PHONY: build run test lint images conformance nightly bench dist docs

build:
	go build -o bin/teeth ./cmd/teeth

run: build
	bin/teeth run provenance

test conformance nightly bench: export TEETH_COMPONENTS := build

test: build
	bin/teeth doctor --install kubernetes
	go test -timeout 30m ./...

lint:
	golangci-lint run
	go vet -tags conformance,nightly ./...

images:
	hack/kind/images.sh $(IMAGES)

# The tests that need more than Go. hack/needs.sh names what is missing.
conformance: build
	hack/needs.sh
	bin/teeth doctor --install $(COMPONENTS)
	hack/no-skips.sh go test -tags conformance -timeout 30m -v -p 1 -run '^TestConformance' ./cases/release/... ./cmd/teeth ./reports/page
	hack/no-skips.sh go test -tags conformance -timeout 60m -v ./suites -run '^TestSuites$$' -ginkgo.label-filter conformance
	$(MAKE) images
	$(WITH_KIND) hack/no-skips.sh go test -tags conformance -timeout 60m -v ./cmd/teeth -run '^TestKind$$'

nightly: conformance dist
	bin/teeth doctor --install kubernetes-1.35,kubernetes-1.36,argo-cd-crds,cilium-crds,external-secrets-crds,gateway-api-crds,keda-crds,vertical-pod-autoscaler-crds
	$(WITH_KIND) bin/teeth run $(BUILT_IN) --mutants all --min-score 95 --jobs 2 --out teeth-report/newest
	bin/teeth run $(BUILT_IN) --kubernetes 1.35,1.36 --allow-skips --jobs 2 --out teeth-report/earlier
	hack/no-skips.sh go test -tags conformance,nightly -timeout 5h -v ./suites -run '^TestSuites$$' -ginkgo.label-filter nightly
	$(WITH_KIND) hack/no-skips.sh go test -tags conformance,nightly -timeout 2h -v ./cmd/teeth -run '^TestKind.'
	hack/installs.sh
	hack/steady.sh provenance 50
	hack/steady.sh isolation 20

bench: build images
	$(WITH_KIND) go run ./hack/bench
	go test ./cases/release -run '^$$' -bench HundredJobs
	go test -tags conformance ./suites -run '^$$' -bench Mutants -benchtime 1x -timeout 60m

dist:
	for platform in $(PLATFORMS); do \
		GOOS=$${platform%-*} GOARCH=$${platform#*-} go build -o dist/$$platform/teeth \
			-ldflags '-s -w -X github.com/proof-of-teeth/teeth/suites.released=$(VERSION)' ./cmd/teeth && \
		tar -czf dist/teeth-$$platform.tar.gz LICENSE README.md -C dist/$$platform teeth && rm -r dist/$$platform || exit 1; \
	done
	cd dist && shasum -a 256 *.tar.gz >SHA256SUMS

docs: build
	for suite in $(BUILT_IN); do bin/teeth list $$suite --markdown >docs/suites/$$suite.md || exit 1; done
