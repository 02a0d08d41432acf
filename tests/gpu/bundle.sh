#!/usr/bin/env bash
# bundle.sh ARCHIVE SHARDS PLUGIN PROGRAM...: packs gpu-check with the libraries that its programs
# load. The other machine brings the C and C++ runtimes, the driver, the CUDA toolkit and PyTorch.
set -euo pipefail

archive=$1 shards=$2 plugin=$3
shift 3
tests=$(dirname "$0")/..
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
bundle=$work/gpu-bundle
mkdir -p "$bundle"/{bin,lib,libexec,shards,tests/{gpu,bench,reference}}

cp "$(dirname "$plugin")"/mcl-*.so "$@" "$bundle/libexec"
strip --strip-debug "$bundle"/libexec/*
ldd "$@" | awk '$2 == "=>" && $1 !~ /^lib(c|m|dl|rt|pthread|stdc\+\+|gcc_s)\./ { print $3 }' | sort -u |
    xargs cp --dereference --target-directory "$bundle/lib"
cp "$shards"/{train,valid}.shard "$bundle/shards"
cp "$tests/gpu/check.sh" "$bundle/tests/gpu"
cp "$tests"/bench/*.py "$bundle/tests/bench"
cp "$tests"/reference/*.py "$tests/reference/replay.bash" "$bundle/tests/reference"

# Only our programs get our libraries: PyTorch has its own versions of some of them.
for program; do
    cat >"$bundle/bin/${program##*/}" <<'END'
#!/bin/sh
top=$(dirname "$0")/..
LD_LIBRARY_PATH=$top/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} exec "$top/libexec/${0##*/}" "$@"
END
done
cat >"$bundle/gpu-check" <<'END'
#!/bin/sh
top=$(realpath "$(dirname "$0")")
PATH=$top/bin:$PATH exec "$top/tests/gpu/check.sh" "$top/shards" "${1:-gpu-report.txt}"
END
chmod +x "$bundle"/bin/* "$bundle/gpu-check"

tar --create --directory "$work" gpu-bundle | xz -3 >"$archive"
echo "$archive has $(($(stat -c %s "$archive") / 1000000)) MB: unpack it, and run gpu-bundle/gpu-check [REPORT]"
