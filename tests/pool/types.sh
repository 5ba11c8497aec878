# shellcheck shell=bash
# What compilers make of types: columns in each language, and mistakes that must not compile.
# shellcheck source=tests/support/tap.sh
source "${top_srcdir:?}/tests/support/tap.sh"

export PKG_CONFIG_PATH=$top_builddir${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}
read -ra cc <<<"${CC:?}"
read -ra cxx <<<"${CXX:-c++}"
read -ra flags < <(pkg-config --cflags --libs umpool)
# A sanitized library needs its runtime to come first in the program.
read -ra sanitizer < <(ldd "$top_builddir/lib/.libs/libumpool.so" | awk '/lib[at]san/ { print $3 }')
here=$top_srcdir/tests/pool
include=$top_srcdir/include

# elements_agree LANGUAGE COMPILER...
elements_agree() {
    exits 0 "${@:2}" -Wall -Wextra -Werror -pedantic "${sanitizer[@]}" -x "$1" "$here/elements.c" \
        -x none "${flags[@]}" -o elements && UMPOOL_BACKEND=host exits 0 ./elements
}

# frees STATUS ARGUMENTS COMPILER...
frees() {
    exits "$1" "${@:3}" -w -I"$include" -fsyntax-only - <<END
#include <umpool.h>
void drop(struct ump_pool *const pool, ump_ref ref, int *block) { ump_free($2); }
END
}

a_free_needs_its_ref() {
    frees 0 'pool, ref' "$@" && frees 0 block "$@" && frees 1 pool "$@" &&
        grep -q 'give ump_free a ref' err
}

for standard in c99 c11; do
    check "columns and results in $standard" elements_agree c "${cc[@]}" -std=$standard
done
check 'ump_free(pool) is no C' a_free_needs_its_ref "${cc[@]}" -x c
if command -v "${cxx[0]}" >/dev/null; then
    check 'columns and results in C++17' elements_agree c++ "${cxx[@]}" -std=c++17
    check 'ump_free(pool) is no C++' a_free_needs_its_ref "${cxx[@]}" -x c++
else
    skip 'the same in C++' 'no C++ compiler'
fi

to_ptx() {
    "$NVCC" -std=c++17 -x cu --ptx -o out.ptx "$@"
}

# The compiler must name every helper, so that no form hides behind another's error.
refuses_unmarked_helpers() {
    ! to_ptx "$@" -DMARK= "$here/helpers.c" >out 2>err || return
    for form in map each team along predicate operator trial; do
        grep -Eq "error.*\"direct_$form" err && grep -Eq "error.*\"indirect_$form" err || return
    done
}

# refuses_scale DEFINITION EXPRESSION
refuses_scale() {
    cat >scale.cu <<END
#include <umpool/kernel.h>
struct node { int value; };
$1
UMP_MAP(rescale, struct node, node, int, x) { node->value *= $2; }
END
    ! to_ptx -w -isystem "$include" scale.cu >out 2>err && grep -q 'error.*"scale' err
}

if [[ ${UMP_HAVE_CUDA:?} == 1 ]]; then
    cat >valid.cu <<END
#include "$here/helpers.c"
#include <cub/device/device_scan.cuh>
#include <thrust/device_vector.h>
#include <thrust/reduce.h>
__constant__ int scale;
constexpr UMP_HOST_DEVICE int twice(int x) { return 2 * x; }
UMP_MAP(rescale, struct node, node, int, x) { node->value *= scale * twice(x); }
const void *symbol() { return &scale; }
int total(const thrust::device_vector<int> &v) { return thrust::reduce(v.begin(), v.end()); }
END
    check 'marked helpers, device variables and Thrust compile' exits 0 to_ptx -I"$include" valid.cu
    check 'unmarked helpers do not' refuses_unmarked_helpers -I"$include"
    check 'nor with every warning off' \
        refuses_unmarked_helpers -isystem "$include" -w --diag-suppress 20011,20014
    check 'nor does a constexpr one' refuses_scale 'constexpr int scale(int x) { return x; }' 'scale(x)'
    check "nor a host's variable" refuses_scale 'int scale = 2;' scale
    check 'columns and results under nvcc' exits 0 "$NVCC" -std=c++17 -x cu -I"$include" \
        -c "$here/elements.c" -o elements.o
else
    skip 'helpers in kernels' 'this build has no CUDA'
fi
finish
