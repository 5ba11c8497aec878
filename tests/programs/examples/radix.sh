# shellcheck shell=bash
# The radix example.
# shellcheck source=tests/support/tap.sh
source "${top_srcdir:?}/tests/support/tap.sh"

radix=$top_builddir/examples/radix
helpers=$top_builddir/tests/examples

# sorts PROGRAM KEYS BITS HEIGHT
sorts() {
    prints "^$2 keys match qsort's order; the tree's height is $4\$" "$1" "$2" "$3"
}

for size in '0 32 0' '1 32 0' '2048 32 0' '2049 32 1' '5000 0 2' '10241 3 3' '100001 32 6'; do
    read -r keys bits height <<<"$size"
    check "$keys keys of $bits bits" sorts "$radix" "$keys" "$bits" "$height"
done
check 'the defaults' prints '^1000000 keys match' "$radix"

for backend in mirror managed; do
    for policy in auto zero-copy; do
        UMPOOL_POLICY=$policy check_on_double $backend "$policy" \
            sorts "$helpers/radix-double" 20001 32 4
    done
    FAULT_KERNEL=2 check_on_double $backend 'a kernel that faults' \
        refuses 1 'cannot sort' "$helpers/radix-double" 5000
done

check 'a wrong result' refuses 1 'key 0 differs' "$helpers/radix-wrong" 100
check 'help' prints '^usage: radix' "$radix" --help
for count in -1 1e6 '' --fast 100000001; do
    check "KEYS '$count'" refuses 2 'KEYS must be a whole number' "$radix" "$count"
done
check 'bad BITS' refuses 2 'BITS must be a whole number from 0 to 32' "$radix" 10 33
check 'three arguments' refuses 2 'too many arguments' "$radix" 1 2 3
UMPOOL_RESERVE=1M check 'a full pool' refuses 1 'cannot allocate a node' "$radix"
check 'a full disk' refuses 1 'cannot write the output' to_full_disk "$radix" 10
finish
