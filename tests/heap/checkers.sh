#!/usr/bin/env bash
# Memory checkers see the heap's blocks and pools' nodes, although the library is not built for them.
# shellcheck source=tests/support/tap.sh
source "${top_srcdir:?run this through make check}/tests/support/tap.sh"

export UMPOOL_BACKEND=host ASAN_OPTIONS=exitcode=9
library=$top_builddir/lib/.libs
read -ra cc <<<"${CC:-cc}"

# build SUFFIX FLAG...: makes heap-SUFFIX and pool-SUFFIX.
build() {
    for kind in heap pool; do
        exits 0 "${cc[@]}" -g -gdwarf-4 -I"$top_srcdir/include" -o "$kind-$1" \
            "$top_srcdir/tests/heap/${kind}_mistakes.c" \
            -L"$library" -Wl,-rpath,"$library" -lumpool "${@:2}" || return
    done
}

# try_pools TOOL REPORT COMMAND...
try_pools() {
    check "$1 passes right use of a pool" exits 0 "${@:3}" none
    for mistake in freed launched overrun; do
        check "$1 finds in a pool: $mistake" refuses 9 "$2" "${@:3}" "$mistake"
    done
}

# leaks MISTAKE EXPECTED: all that the checked program prints.
leaks() {
    [[ $(UMPOOL_CHECK=1 ./pool-plain "$1" 2>&1) == "$2" ]]
}

# try TOOL REPORT COMMAND...: the command ends with the program.
try() {
    local tool=$1 report=$2
    shift 2
    check "$tool passes right use of small blocks" exits 0 "$@" none 24
    check "$tool passes right use of large blocks" exits 0 "$@" none 1048576
    for mistake in "overrun 13" "overrun 32" "overrun 1048576" "stale 32" "stale 1048576" "moved 20"; do
        read -ra words <<<"$mistake"
        check "$tool finds: $mistake" refuses 9 "$report" "$@" "${words[@]}"
    done
}

echo 'int main(void) { return 0; }' >empty.c
if grep -Eq '__(asan|tsan)_init' "$library/libumpool.so"; then
    skip "memory checkers" "the library is built with a sanitizer"
    finish
    exit
fi

check "plain programs build" build plain
check "UMPOOL_CHECK is silent on a right program" leaks none ""
check "UMPOOL_CHECK lists a leak, but no pool that an exit handler destroys" leaks leak \
    "umpool: leak: pool 'cells' was never destroyed: 9998 nodes, 195.3 KiB"
check "UMPOOL_CHECK names a pool that a body reaches undeclared" \
    refuses 1 "pool 'others': peek used ref 1, but does not declare" env UMPOOL_CHECK=1 ./pool-plain undeclared
check "UMPOOL_CHECK names a write to a read-only pool" \
    refuses 1 "pool 'cells': scribble wrote to ref 9, but declared the pool read-only" \
    env UMPOOL_CHECK=1 ./pool-plain read-only

if exits 0 "${cc[@]}" -fsanitize=address empty.c -o empty && exits 0 ./empty; then
    check "a program builds with AddressSanitizer" build sanitized -fsanitize=address
    try AddressSanitizer 'WRITE of size 1' ./heap-sanitized
    try_pools AddressSanitizer 'WRITE of size 4' ./pool-sanitized
else
    skip AddressSanitizer "it does not work here"
fi

if exits 0 valgrind -q true && exits 0 "${cc[@]}" -include valgrind/memcheck.h -c empty.c; then
    valgrind=(valgrind -q --error-exitcode=9 --read-inline-info=no)
    try Valgrind 'Invalid write of size 1' "${valgrind[@]}" ./heap-plain
    try_pools Valgrind 'Invalid write of size 4' "${valgrind[@]}" ./pool-plain
else
    skip Valgrind "it or its headers are missing"
fi
finish
