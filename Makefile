# Components are built with these settings too, so that they share Go's cache with teeth.
export CGO_ENABLED := 0
export GOFLAGS += -trimpath

.PHONY: build run test lint

build:
	go build -o bin/teeth ./cmd/teeth

run: build
	bin/teeth run provenance

test: export TEETH_COMPONENTS := build
test: build
	bin/teeth doctor --install kubernetes
	go test -timeout 30m ./...

lint:
	golangci-lint run
	go vet -tags conformance ./...
