# shellcheck shell=bash
# The ledger example.
# shellcheck source=tests/support/tap.sh
source "${top_srcdir:?}/tests/support/tap.sh"

ledger=$top_builddir/examples/ledger
helpers=$top_builddir/tests/examples

# The pool is large enough to go to the GPU, and its 24-byte entries cross once each way.
runs_on_the_gpu() {
    UMPOOL_BACKEND=host "$ledger" 180000 3 >expected &&
        TRAFFIC_FILE=traffic exits 0 "$helpers/ledger-double" 180000 3 && cmp -s out expected &&
        read -r to_device to_host <traffic && echo "# bytes: $to_device in, $to_host out" &&
        ((to_device > 180000 * 24 && to_device < 180000 * 48 && to_host < 180000 * 48))
}

check 'the defaults' prints '^1000000 entries in 100 accounts close at 1005822085 cents' "$ledger"
check 'one account' prints 'close at 3739379 cents; there is no overdraft$' "$ledger" 5000 1
check 'one entry' prints 'close at 459 cents' "$ledger" 1 1
check 'empty accounts' prints '1139 cents; the first overdraft is at entry 0$' "$ledger" 10 1000
check 'no entries' prints '^0 entries in 100 accounts close at 0 cents; there is no' "$ledger" 0

for backend in mirror managed; do
    check_on_double $backend 'the same result' runs_on_the_gpu
    FAULT_KERNEL=1 check_on_double $backend 'a kernel that faults' \
        refuses 1 'cannot rank the entries' "$helpers/ledger-double" 180000
done

check 'a wrong result' refuses 1 'the balance is wrong at entry 0' "$helpers/ledger-wrong" 100
check 'help' prints '^usage: ledger' "$ledger" --help
for count in -1 1e6 '' 100000001; do
    check "ENTRIES '$count'" refuses 2 'ENTRIES must be a whole number' "$ledger" "$count"
done
check 'no accounts' refuses 2 'ACCOUNTS must be a whole number from 1' "$ledger" 10 0
check 'three arguments' refuses 2 'too many arguments' "$ledger" 1 2 3
check 'a full disk' refuses 1 'cannot write the output' to_full_disk "$ledger" 10
finish
