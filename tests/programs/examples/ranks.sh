# shellcheck shell=bash
# Compares pagerank's output with exact ranks.

# ranks 'ID=NUMERATOR/DENOMINATOR ...' COMMAND...: it prints just these, in order, within 1e-11.
ranks() {
    exits 0 "${@:2}" && awk -v expected="$1" '
        BEGIN { count = split(expected, entries, " ") }
        {
            split(entries[NR], part, "[=/]")
            # As text, since awk would round a 63-bit id.
            if (NR > count || NF != 2 || $1 "" != part[1] "" || $2 !~ /^[0-9]/ ||
                ($2 - part[2] / part[3]) ^ 2 > 1e-22)
                bad = 1
        }
        END { exit bad || NR != count }' out
}

# 1 -> 2, 1 -> 3, 2 -> 3, 3 -> 1. With b = 0.15 / 3, these solve
# r1 = b + 0.85 r3, r2 = b + 0.85 r1 / 2, r3 = b + 0.85 (r1 / 2 + r2).
# shellcheck disable=SC2034  # for the tests that source this
triangle='3=703/1769 1=686/1769 2=380/1769'
