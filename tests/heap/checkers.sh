#!/usr/bin/env bash
# Memory checkers see the heap's blocks, although the library is not built for them.
# shellcheck source=tests/examples/tap.sh
source "${top_srcdir:?run this through make check}/tests/examples/tap.sh"

export UMPOOL_BACKEND=host ASAN_OPTIONS=exitcode=9
library=$top_builddir/lib/.libs
read -ra cc <<<"${CC:-cc}"

build() {
    exits 0 "${cc[@]}" -g -gdwarf-4 -I"$top_srcdir/include" "$top_srcdir/tests/heap/mistakes.c" \
        -L"$library" -Wl,-rpath,"$library" -lumpool "$@"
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

if exits 0 "${cc[@]}" -fsanitize=address empty.c -o empty && exits 0 ./empty; then
    check "a program builds with AddressSanitizer" build -fsanitize=address -o sanitized
    try AddressSanitizer 'WRITE of size 1' ./sanitized
else
    skip AddressSanitizer "it does not work here"
fi

if exits 0 valgrind -q true && exits 0 "${cc[@]}" -include valgrind/memcheck.h -c empty.c; then
    check "a plain program builds" build -o plain
    try Valgrind 'Invalid write of size 1' valgrind -q --error-exitcode=9 --read-inline-info=no ./plain
else
    skip Valgrind "it or its headers are missing"
fi
finish
