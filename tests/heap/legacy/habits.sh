# shellcheck shell=bash
# Programs with old habits print the same when relinked, and their blocks are on the heap.
# shellcheck source=tests/heap/legacy/relink.sh
source "${top_srcdir:?}/tests/heap/legacy/relink.sh"

# habit NAME FILE FLAG...
habit() {
    local name=$1 build=(-std=gnu89 -w "$programs/$2" "${@:3}")
    expect "${cc[@]}" "${build[@]}" || sed 's/^/# /' err
    check "$name: -O0" same "${cc[@]}" -O0 "${build[@]}"
    check "$name: -O2, --as-needed" same "${cc[@]}" -O2 -Wl,--as-needed "${build[@]}"
    # clang may have no OpenMP library.
    check_with clang "$name: clang" same clang -O1 -fno-builtin "${build[@]/#-fopenmp/-pthread}"
}

"${cc[@]}" -w -D_GNU_SOURCE -shared -fPIC "$programs/prebuilt.c" -o libprebuilt.so -ldl
"${cc[@]}" -w -std=gnu89 -DDEFINITIONS -c "$programs/own_meanings.c" -o own_meanings.o

habit 'malloc undeclared' declares.c -DSTYLE=0 -fbuiltin
habit 'char *malloc()' declares.c -DSTYLE=1
habit 'malloc(unsigned)' declares.c -DSTYLE=2
habit "libc's names for its own things" own_names.c
habit 'redirected names for its own things' own_meanings.c -fno-builtin own_meanings.o
# A CUDA driver would call them.
UMPOOL_BACKEND=host habit "libc's names for its functions" hides.c -fno-builtin
habit 'reads the link of a node it has freed' frees_first.c
habit 'the whole family, with errno' family.c
habit "libc's blocks, and getline" foreign.c
habit 'a prebuilt library frees its blocks' lends.c "$PWD/libprebuilt.so"
habit 'embedded, back and tagged links' links.c
habit 'never frees, and grows by realloc' hoards.c
habit 'outside main, and in threads' lifetimes.c -pthread -fopenmp
habit 'fork and exec' forks.c -pthread
finish
