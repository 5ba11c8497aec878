# shellcheck shell=bash
# The binary interface. `make update-abi` accepts a change to abi.txt. After a release, only new
# lines are safe, and the growth of a struct whose size travels with it.
# shellcheck source=tests/support/tap.sh
source "${top_srcdir:?}/tests/support/tap.sh"

here=$top_srcdir/tests/release
library=$top_builddir/lib/.libs/libumpool

layouts_are_pinned() {
    exits 0 bash "$here/describe-abi" && mv out now && exits 0 diff -U0 "$here/abi.txt" now
}

exported() {
    nm --defined-only --extern-only "$@" | awk 'NF == 3 && $2 != "A" { print $3 }' |
        sed 's/@.*//' | sort -u
}

# declared HEADER...: the functions that they mark for export.
declared() {
    cat "$@" | grep -v '^#' | tr '\n' ' ' | grep -oP 'UMP_(HOT_API_|API) [^;]*?\bump_\w+(?=\)?\(|\[)' |
        grep -oP '\w+$' | sort -u
}

# exports_only_its_api LIBRARY HEADER...
exports_only_its_api() {
    exported --dynamic "$1" >exports && declared "${@:2}" >declarations && [[ -s exports ]] &&
        exits 0 diff declarations exports
}

# The private node has what the hooks and the MPI library call, and nothing else.
private_exports_are_apart() {
    nm --dynamic --defined-only "$library.so" | sed -n 's/.* \(\w*\)@@UMPOOL_PRIVATE_.*/\1/p' |
        sort >exports && [[ -s exports ]] &&
        declared "$top_srcdir"/include/umpool/detail/{hooks,peers}.h >declarations &&
        exits 0 diff declarations exports
}

# exports_its_map LIBRARY MAP: the version script names each export, with no wildcard.
exports_its_map() {
    exported --dynamic "$1" >exports && [[ -s exports ]] &&
        sed -n 's/^ *\(\w*\);$/\1/p' "$top_srcdir/$2" | sort >listed && exits 0 diff listed exports
}

# exports_only PATTERN NM-ARGUMENT...
exports_only() {
    exported "${@:2}" >exports && [[ -s exports ]] && exits 1 grep -Evx "$1" exports
}

if [[ $(getconf LONG_BIT) == 64 ]]; then
    check 'layouts and constants are as in abi.txt' layouts_are_pinned
else
    skip 'layouts and constants are as in abi.txt' 'they are pinned for 64 bits'
fi

mapfile -t headers < <(find "$top_srcdir/include" -name '*.h' ! -name mpi.h)
check 'libumpool exports the ump_* of its headers, and no more' \
    exports_only_its_api "$library.so" "${headers[@]}"
check 'its version script lists just those' exports_its_map "$library.so" lib/umpool.map
check 'hooks and peers have a private version' private_exports_are_apart
check 'the version script of libumpool-legacy lists just its exports' \
    exports_its_map "$top_builddir/legacy/.libs/libumpool-legacy.so" legacy/umpool-legacy.map
check 'libumpool-legacy exports ump_*, and what takes a block of either owner' \
    exports_only 'ump_\w+|free|realloc|malloc_usable_size' \
    --dynamic "$top_builddir/legacy/.libs/libumpool-legacy.so"
if [[ -f $library-mpi.so ]]; then
    check 'libumpool-mpi exports the ump_* of its header, and no more' \
        exports_only_its_api "$library-mpi.so" "$top_srcdir/include/umpool/mpi.h"
else
    skip 'libumpool-mpi' 'this build has no MPI'
fi
if [[ $UMP_HAVE_CUDA == 1 ]]; then
    check 'libumpool-hooks defines only ump_*' \
        exports_only '(__odr_asan\.)?ump_\w+' "$top_builddir/legacy/libumpool-hooks.a"
else
    skip 'libumpool-hooks' 'this build has no CUDA'
fi
finish
