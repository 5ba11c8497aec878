# shellcheck shell=bash
# The cascade example.
# shellcheck source=tests/support/tap.sh
source "${top_srcdir:?}/tests/support/tap.sh"

cascade=$top_builddir/examples/cascade
helpers=$top_builddir/tests/examples

# same_as_on_the_host PROGRAM
same_as_on_the_host() {
    UMPOOL_BACKEND=host "$cascade" 5000 12 60 >expected && exits 0 "$1" 5000 12 60 &&
        cmp -s out expected
}

# The closed forms: 100000 m^20, and 100000 v m^19 (m^20 - 1) / (m - 1), with m = 1.1 and v = 0.99.
check 'the defaults' prints 'after 20 generations; the mean is 672750.0 \+- 5888.9$' "$cascade"
check 'all split' prints '^3072 particles after 10 generations' "$cascade" 3 10 100
check 'all die' prints '^0 particles after 5 generations' "$cascade" 1000 5 0
check 'no particles' prints '^0 particles' "$cascade" 0 100000 100
check 'no generations' prints '^7 particles after 0 generations' "$cascade" 7 0
check 'a critical process' prints 'the mean is 10000.0 \+- 1000.0$' "$cascade" 10000 100 50
check 'the same on any back end' same_as_on_the_host "$cascade"

for backend in mirror managed; do
    for policy in auto zero-copy; do
        UMPOOL_POLICY=$policy check_on_double $backend "$policy" \
            same_as_on_the_host "$helpers/cascade-double"
    done
    FAULT_KERNEL=2 check_on_double $backend 'a kernel that faults' \
        refuses 1 'cannot run a generation' "$helpers/cascade-double" 1000
    FAIL_LAUNCH=2 check_on_double $backend 'a launch that is refused' \
        refuses 1 'cannot run a generation' "$helpers/cascade-double" 1000
done

check 'a wrong result' refuses 1 'too far from the mean' "$helpers/cascade-wrong" 10000 1
check 'help' prints '^usage: cascade' "$cascade" --help
for count in -1 1e6 '' --fast 100000001; do
    check "PARTICLES '$count'" refuses 2 'PARTICLES must be a whole number' "$cascade" "$count"
done
check 'bad GENERATIONS' refuses 2 'GENERATIONS must be a whole number' "$cascade" 10 x
check 'bad PERCENT' refuses 2 'PERCENT must be a whole number from 0 to 100' "$cascade" 10 1 101
check 'an explosion' refuses 2 'over 100000000 particles' "$cascade" 1 100000 100
check 'four arguments' refuses 2 'too many arguments' "$cascade" 1 2 3 4
check 'a full disk' refuses 1 'cannot write the output' to_full_disk "$cascade" 10
finish
