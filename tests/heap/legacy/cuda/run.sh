# shellcheck shell=bash
# Unchanged CUDA programs, built by nvcc with the flags of umpool-legacy.
# shellcheck source=tests/support/tap.sh
source "${top_srcdir:?}/tests/support/tap.sh"

built=$top_builddir/tests/heap/legacy/cuda
export UMPOOL_STATS=1

seen() {
    exits 0 "$built/$1" && grep -q 'heap: 1 allocations, 2 launches seen' err &&
        ! grep -q warning err
}

right() {
    (($1 == 0)) && grep -Eq '^heap +(managed|mirror) ' err && ! grep -q warning err
}

# on_gpu NAME PROGRAM ARGUMENT...
on_gpu() {
    "$built/$2" "${@:3}" >out 2>err
    local status=$?
    if ((status == 77)); then
        skip "$1" 'no GPU'
    else
        check "$1" right $status
    fi
}

check 'launches are seen: static cudart' seen seen
check 'launches are seen: shared cudart, per-thread streams, -rdc, -O0' seen seen-otherwise
on_gpu 'lists in cudaMallocManaged memory are sorted' sort_managed
on_gpu 'a list from malloc is walked' walk_malloc
for habit in free unsynced array refill register capture callback fork reset; do
    on_gpu "habit: $habit" habits $habit
done
finish
