# shellcheck shell=bash
# The examples that bring a policy and a kernel of their own.
# shellcheck source=tests/support/tap.sh
source "${top_srcdir:?}/tests/support/tap.sh"
# shellcheck source=tests/programs/examples/energy.sh
source "$top_srcdir/tests/programs/examples/energy.sh"

same_results() {
    exits 0 "$1" && awk -v step="$(energy 100000 1)" '
        NR > 1 && $5 == step * $2 { good++ }
        END { exit good != 4 }' out
}

# The columns are policy, launches, mapped launches and bytes moved. The nodes are 3200000 bytes.
patience_pays() {
    same_results "$top_builddir/tests/examples/own_policy-double" && awk '
        $1 == "prefetch" && $4 >= 3200000 { good++ }
        $1 == "patient" && $2 == 1 && $4 < 100000 && /does not repay/ { good++ }
        $1 == "patient" && $2 == 4 && $4 >= 3200000 && /keep coming/ { good++ }
        END { exit good != 4 }' out
}

own_policy=$top_builddir/examples/own_policy
check 'own_policy: every policy gives the same result' same_results "$own_policy"
UMPOOL_BACKEND=host check 'own_policy: says that the host moves nothing' \
    prints '^patient .*moves nothing' "$own_policy"
for backend in mirror managed; do
    check_on_double $backend 'own_policy moves the nodes only for a second launch' patience_pays
done

own_kernel=$top_builddir/examples/own_kernel
if [[ $UMP_HAVE_CUDA == 1 ]]; then
    UMPOOL_BACKEND=host check 'own_kernel: says that it needs a GPU' \
        refuses 77 'needs a GPU' "$own_kernel"
else
    skip 'own_kernel: says that it needs a GPU' 'built without CUDA'
fi
if [[ $UMP_HAVE_CUDA != 1 ]] || exits 77 "$own_kernel"; then
    skip 'own_kernel: on the GPU' 'no GPU'
else
    check 'own_kernel: on the GPU' prints '^1000000 zones match' "$own_kernel"
fi
finish
