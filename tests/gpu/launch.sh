#!/bin/sh
# Each program in the bundle's bin/ is a link to this. Only our programs get the libraries that the
# bundle carries, since PyTorch has its own versions of some. $UNDER is a tool to run one under.
top=${0%/*}/..
wheels=${NVIDIA_WHEELS-$("${PYTHON:-python3}" "$top/tests/gpu/wheels.py" 2>/dev/null)}
export LD_LIBRARY_PATH="$top/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}${wheels:+:$wheels}"
set -f
# shellcheck disable=SC2086 # a command and its options
exec ${UNDER:-} "$top/libexec/${0##*/}" "$@"
