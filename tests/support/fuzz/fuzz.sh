#!/bin/bash
# Fuzzes parsers with libFuzzer, ASan and UBSan, one at a time. It needs clang and libomp.
#
#   tests/support/fuzz/fuzz.sh [SECONDS [TARGET...]]
#
# Each target gets that much CPU time (600), and the default is all of them. The build, the logs,
# the growing corpora and any finding are left in build-fuzz/. Once a finding is fixed, put its
# input in tests/support/fuzz/seeds/TARGET/, which `make check` replays.
set -euo pipefail

cd "$(dirname "$0")/../../.."
seeds=$PWD/tests/support/fuzz/seeds
seconds=${1:-600}
targets=("${@:2}")
((${#targets[@]})) || mapfile -t targets < <(ls "$seeds")

[[ -x configure ]] || autoreconf --install
mkdir -p build-fuzz
cd build-fuzz
[[ -f Makefile ]] || ../configure --quiet --without-cuda LDFLAGS=-Wl,-z,undefs CC="${CLANG:-clang}" \
    CFLAGS='-O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all'
make -s "${targets[@]/#/tests/fuzz/}" FUZZ_MAIN= LDFLAGS="-Wl,-z,undefs -fsanitize=fuzzer"

export OMP_NUM_THREADS=1
# Files in memory, where syncing them costs nothing.
[[ -n ${TMPDIR:-} || ! -w /dev/shm ]] || export TMPDIR=/dev/shm

for target in "${targets[@]}"; do
    mkdir -p "corpus/$target"
    status=0
    # libFuzzer's own limit is on the clock, which says little on a busy machine.
    (
        ulimit -S -t "$seconds"
        "tests/fuzz/$target" -max_len=4096 -timeout=60 \
            -artifact_prefix="$target-" "corpus/$target" "$seeds/$target" >"$target.log" 2>&1
    ) 2>/dev/null || status=$?
    if ((status != 128 + $(kill -l XCPU))); then
        tail -n 40 "$target.log"
        echo "$target: a finding; see build-fuzz/$target.log" >&2
        exit 1
    fi
    echo "$target: no finding in $seconds s of CPU time; $(grep '^#' "$target.log" | tail -n 1)"
done
