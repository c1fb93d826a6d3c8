# Run these through ./dev, which installs the tools that they use.

set shell := ["bash", "-euo", "pipefail", "-c"]
set positional-arguments

export CGO_ENABLED := "0"
export RAPID_SEED := env("RAPID_SEED", "1")
export RAPID_NOFAILFILE := "true"

# List the recipes.
help:
    @just --list --unsorted

# Build the three ops with plain nvcc and through archc, and verify both.
demo:
    @testdata/demo.sh

# Open a shell that has this checkout's archc, nvcc and CMake on PATH.
shell:
    @go build -o dist/bin/archc ./cmd/archc
    @echo "dev: this shell has archc, nvcc and CMake; type exit to leave it" >&2
    @PATH=$PWD/dist/bin:$PATH "${SHELL:-bash}" || true

# Run the tests that need only Go.
quick *flags:
    @.ci/quick "$@"

# Run every test that needs no PyTorch, or those of one package or script.
test *what:
    @.ci/test "$@"

# Run the tests against real PyTorch (about 12 GB).
test-torch *flags:
    go test -timeout 30m -tags torch -run Torch "$@" ./internal/e2e

# Run the shim's tests on every toolkit.
test-toolkits *flags:
    go test -timeout 90m -tags toolkits -run Toolkits "$@" ./internal/e2e

# Run 200 shims under a budget of two CPUs.
test-load *flags:
    go test -count 1 -v -tags load -run TestLoad "$@" ./internal/e2e

# Start a Slurm cluster of two nodes on this machine, build through it, and stop it. It needs root, and Slurm from the system's packages.
test-cluster *flags:
    go test -timeout 30m -count 1 -v -tags cluster -run TestCluster "$@" ./internal/e2e

# Verify published packages whose right answers are known (about 10 GB).
test-packages *flags:
    go test -timeout 30m -count 1 -tags published -run TestPackages "$@" ./internal/e2e

# Run doctor on real environments of JAX and CuPy, and on an extension for another PyTorch (about 20 GB).
test-doctor *flags:
    go test -timeout 30m -count 1 -tags published -run TestDoctor "$@" ./internal/e2e

# Hold the PTX table against real drivers' libraries, and try the GPU kit as far as one can without a GPU.
test-drivers *flags:
    go test -timeout 30m -count 1 -v -tags published -run TestDrivers "$@" ./internal/e2e

# Make a folder that holds archc's verdicts against real launches, on a machine that has only a driver.
gpu-kit folder="dist/gpu-kit":
    @go run ./cmd/gpukit "$1"

# Measure archc beside its peers; an argument picks benchmarks by name.
bench pattern=".":
    go test -timeout 240m -tags torch -run '^$' -bench "$1" -benchtime 1x ./internal/e2e

# Make the release's binaries, archives, wheels and checksums.
dist folder="dist":
    @go run ./cmd/dist "$1"

# Check formatting, types and style.
lint:
    gofmt -l . | (! grep .)
    go build ./...
    for os in darwin windows; do GOOS=$os go build -gcflags='all=-N -l' -o /dev/null ./cmd/archc; done
    go vet -tags torch,toolkits,load,cluster,published ./...
    golangci-lint run
