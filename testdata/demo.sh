#!/usr/bin/env bash
# Builds visionops for the wrong GPU with plain nvcc, then the same project through archc, and verifies both.
set -euo pipefail
top=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
(cd "$top" && go build -o "$work/bin/archc" ./cmd/archc)
cd "$work"
ln -s "$top/testdata/visionops" visionops
export PATH=$work/bin:$PATH XDG_CACHE_HOME=$work/cache ARCHC_POLICY=/dev/null
targets=sm_53,t4,sm_87,rtx-5090

show() { printf '\n$ %s\n' "$*" && "$@"; }
quietly() { show "$@" | sed -n 1,2p; }

echo "== With plain nvcc, the project builds for its author's GPU alone"
quietly cmake -S visionops -B plain -G Ninja
quietly cmake --build plain
if show archc verify --target $targets plain/libvisionops.so; then
  echo "demo: verify should have failed" >&2
  exit 1
fi

printf '\n== Through archc, the same project runs on every target\n'
quietly cmake -S visionops -B fixed -G Ninja --toolchain "$(archc cmake --target $targets)"
quietly cmake --build fixed
show archc verify --target $targets fixed/libvisionops.so

printf "\n== What NVIDIA's own cuobjdump finds in it: an image from each of 3 sources, where elf is SASS\n"
cuobjdump fixed/libvisionops.so | awk '/^Fatbin/ { kind = $2 } /^arch/ { print kind, $3 }' | sort -V | uniq -c
printf '\n== With a GPU, this would also launch the kernels and compare their results\n'
show fixed/visionops_check || [[ $? == 77 ]]
