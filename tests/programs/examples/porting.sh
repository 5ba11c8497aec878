# shellcheck shell=bash
# Each step of examples/legacy gives the original's result.
# shellcheck source=tests/support/tap.sh
source "${top_srcdir:?}/tests/support/tap.sh"

export OMP_WAIT_POLICY=passive
program=$top_builddir/examples/legacy

# agrees STEP CELLS STEPS
agrees() {
    prints '^result [0-9a-f]{16}$' "$program-original" "${@:2}" && head -n 1 out >expected &&
        prints '^build [0-9.]+ s, steps [0-9.]+ s on the [CG]PU$' "$program-$1" "${@:2}" &&
        head -n 1 out | cmp -s - expected
}

depends_on_steps() {
    exits 0 "$program-original" 700 2 && ! grep -qxFf expected out
}

uses_the_heap() {
    UMPOOL_STATS=1 exits 0 "$program-relinked" 700 1 && grep -Eq 'heap.*\<14[0-9][0-9]\>' err
}

for step in relinked gathered ported; do
    check "$step: one cell" agrees "$step" 1 1
    check "$step: many cells" agrees "$step" 700 3
done
check 'the result depends on the steps' depends_on_steps
check 'relinking takes the allocations to the heap' uses_the_heap
check 'a bad count is refused' refuses 2 "not '0'" "$program-original" 0
finish
