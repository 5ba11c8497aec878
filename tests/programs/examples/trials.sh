# shellcheck shell=bash
# The trials example.
# shellcheck source=tests/support/tap.sh
source "${top_srcdir:?}/tests/support/tap.sh"

trials=$top_builddir/examples/trials
on_double=$top_builddir/tests/examples/trials-double

# same_as_on_one_thread LENGTH PLACE PROGRAM
same_as_on_one_thread() {
    local options=(--trials 5e3 --seed 9 --length "$1" --csv)
    UMPOOL_BACKEND=host OMP_NUM_THREADS=1 "$trials" "${options[@]}" >expected 2>/dev/null &&
        exits 0 "$3" "${options[@]}" && cmp -s out expected && grep -Eq "$2" err
}

reports_on_stderr() {
    prints '^  22 +[0-9]+ +6\.[0-9]+% #{39}' "$trials" --trials 3e5 && grep -q '^time: ' err &&
        grep -Eq '^mean: 22\.2[0-9]+ .* 22\.275$' err && grep -q '^peak memory: ' err &&
        grep -Eq '^chi-square: [2-6][0-9]\.[0-9] for 39 degrees' err
}

seeds_differ() {
    exits 0 "$trials" --trials 1000 --seed 2 --csv && grep ^swaps out >other &&
        exits 0 "$trials" --trials 1000 --csv && ! grep ^swaps out | cmp -s - other
}

json_parses() {
    exits 0 "$trials" --trials 1000 --json && python3 -c '
import json
swaps = json.load(open("out"))["tallies"][0]
assert sum(i * n for i, n in enumerate(swaps["counts"])) / 1000 == swaps["mean"]'
}

check 'a plot, and the time, mean, fit and memory' reports_on_stderr
OMP_NUM_THREADS=3 check 'the same on three threads' same_as_on_one_thread 10 threads "$trials"
check_on_double mirror 'the same in shared memory' same_as_on_one_thread 10 shared "$on_double"
check_on_double mirror 'the same in a slab' same_as_on_one_thread 70 slab "$on_double"
check 'another seed' seeds_differ
check 'one list of one' prints '^swaps,bin,0,1,1$' "$trials" --trials 1 --length 1 --csv
check 'the longest list' prints '^swaps,count,,,2$' "$trials" --trials 2 --length 1000 --csv
for count in 2500 2.5e3 25E+2 2500.0; do
    check "--trials $count" prints '^,finished,,,2500$' "$trials" --trials $count --csv
done
if command -v python3 >/dev/null; then
    check 'JSON' json_parses
else
    skip 'JSON' 'there is no python3'
fi

check 'help' prints '^usage: trials' "$trials" --help
for count in 0 0e5 -1 1.5 1e-3 1e e5 . '' 1e20 18446744073709551616 1e100 0x10 inf '10 '; do
    check "--trials '$count'" refuses 2 '--trials must be a whole number' "$trials" --trials "$count"
done
check 'no --trials' refuses 2 '--trials is needed' "$trials" --csv
check 'a bad length' refuses 2 'from 1 to 1000' "$trials" --trials 1 --length 0
check 'a bad seed' refuses 2 '--seed must be' "$trials" --trials 1 --seed x
check 'an unknown option' refuses 2 'try --help' "$trials" --trials 1 --fast
check 'a stray argument' refuses 2 "unexpected argument '7'" "$trials" --trials 1 7
check 'a full disk' refuses 1 'cannot write' to_full_disk "$trials" --trials 1
finish
