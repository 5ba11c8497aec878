# shellcheck shell=bash
# The zones example.
# shellcheck source=tests/support/tap.sh
source "${top_srcdir:?}/tests/support/tap.sh"
# shellcheck source=tests/programs/examples/energy.sh
source "$top_srcdir/tests/programs/examples/energy.sh"

zones=$top_builddir/examples/zones
helpers=$top_builddir/tests/examples

# advances PROGRAM NODES STEPS
advances() {
    prints "^$2 zones match .* after $3 steps; total energy $(energy "$2" "$3")\$" "$@"
}

runs_on_gpu() {
    advances "$helpers/zones-double" 70001 5 && grep -Eq "^back end: $1 \(.+\)" out &&
        grep -q '^launches: 5 on the GPU, 0 on the CPU' out
}

for size in '0 3' '1 1' '33 0' '100001 7'; do
    read -r nodes steps <<<"$size"
    check "$nodes zones, $steps steps" advances "$zones" "$nodes" "$steps"
done
check 'the defaults' prints '^1000000 zones match .* after 20 steps' "$zones"
UMPOOL_BACKEND=host check 'names the back end, and why' \
    prints '^back end: host \(.+\)' "$zones" 10

for backend in mirror managed; do
    for policy in auto prefetch resident stream; do
        UMPOOL_POLICY=$policy check_on_double $backend "$policy" runs_on_gpu $backend
    done
    FAULT_KERNEL=2 check_on_double $backend 'a kernel that faults' \
        refuses 1 'cannot advance the zones' "$helpers/zones-double" 1000 3
    FAIL_LAUNCH=2 check_on_double $backend 'a launch that is refused' \
        refuses 1 'cannot advance the zones' "$helpers/zones-double" 1000 3
done

check 'a wrong result' refuses 1 'zone 41 differs' "$helpers/zones-wrong" 100 2
check 'help' prints '^usage: zones' "$zones" --help
for count in -1 1.5 1e6 12x '' ' 1' --fast 4294967295 99999999999999999999; do
    check "NODES '$count'" refuses 2 'NODES must be a whole number' "$zones" "$count"
done
check 'bad STEPS' refuses 2 'STEPS must be a whole number' "$zones" 10 -3
check 'three arguments' refuses 2 'too many arguments' "$zones" 1 2 3
UMPOOL_POLICY=fastest check 'an unknown policy' refuses 1 fastest "$zones" 10
check 'a full disk' refuses 1 'cannot write the output' to_full_disk "$zones" 10
finish
