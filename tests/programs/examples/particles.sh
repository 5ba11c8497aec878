# shellcheck shell=bash
# The particles example.
# shellcheck source=tests/support/tap.sh
source "${top_srcdir:?}/tests/support/tap.sh"

particles=$top_builddir/examples/particles
on_double=$top_builddir/tests/examples/particles-double
brief=(--disks 72 --replicas 40 --settle 5 --sweeps 20)

# gives PRESSURE OPTION...: within 1%, with an error that makes 1% over 2.5 standard deviations.
gives() {
    exits 0 "$particles" "${@:2}" && awk -v known="$1" '
        $1 == "pressure" && NF == 3 {
            good = ($2 - known) ^ 2 < (known / 100) ^ 2 && $3 > 0 && $3 < known / 250
        }
        END { exit !good }' out
}

# results PROGRAM OPTION...: of a brief run, without the line that has its time.
results() {
    exits 0 "$1" "${brief[@]}" "${@:2}" && grep -E '^(acceptance|pressure) ' out
}

same_as_on_one_thread() {
    UMPOOL_BACKEND=host OMP_NUM_THREADS=1 results "$particles" >expected &&
        results "$1" >found && cmp -s found expected
}

seeds_differ() {
    results "$particles" --seed 1 >first && results "$particles" --seed 2 >second &&
        ! cmp -s first second
}

# Every disk is there once, they cover what they should, and no two circles overlap.
draws() {
    exits 0 "$particles" "${brief[@]}" --svg disks.svg && head -n 1 disks.svg | grep -q '^<svg ' &&
        [[ $(tail -n 1 disks.svg) == '</svg>' ]] && awk -F '"' '
        /^<circle/ {
            for (i = 0; i < n; i++)
                overlaps += sqrt((x[i] - $2) ^ 2 + (y[i] - $4) ^ 2) < 2 * $6 - 1e-6
            x[n + 0] = $2
            y[n++] = $4
            if ($2 >= 0 && $2 < 1 && $4 >= 0 && $4 < 1)
                area += atan2(0, -1) * $6 ^ 2
        }
        END { exit !(n > 72 && !overlaps && (area - 0.65) ^ 2 < 1e-8) }' disks.svg
}

cannot_draw_to() {
    exits 1 "$particles" "${brief[@]}" --svg "$1" && grep -Fq "cannot write '$1'" err &&
        grep -q '^pressure ' out
}

# Li et al., J. Chem. Phys. 157, 234111 (2022), for a square box.
check 'the published pressure of 72 disks' \
    gives 6.90107 --disks 72 --packing 0.650 --replicas 32 --settle 1500 --sweeps 5000
# Exactly 1 / V + 1 / (V - pi), for a box of area V = pi / 0.6.
check 'two disks' gives 0.668451 --disks 2 --packing 0.3 --settle 100 --sweeps 50000
# The virial series: (4f / pi) (1 + 2f + 3.128 f^2 + 4.258 f^3).
check 'a dilute gas' gives 0.070560 --packing 0.05 --settle 20 --sweeps 50
check 'the same on any back end' same_as_on_one_thread "$particles"
check 'another seed' seeds_differ
check 'the picture' draws
check 'the most disks' prints '^pressure ' \
    "$particles" --disks 65536 --replicas 2 --settle 0 --sweeps 1

for backend in mirror managed; do
    check_on_double $backend 'the same results' same_as_on_one_thread "$on_double"
    FAULT_KERNEL=1 check_on_double $backend 'a kernel that faults' \
        refuses 1 'cannot run the replicas' "$on_double" "${brief[@]}"
done

check 'help' prints '^usage: particles' "$particles" --help
for count in 0 1 -72 7.2 '' many 65537; do
    check "--disks '$count'" refuses 2 'whole number from 2 to 65536' "$particles" --disks "$count"
done
for fraction in 0 -0.5 1 65 nan inf 0,65 ''; do
    check "--packing '$fraction'" refuses 2 '--packing must be' "$particles" --packing "$fraction"
done
check 'too dense' refuses 2 'at most 0.842' "$particles" --packing 0.9
check 'as dense as it says' prints '^pressure ' \
    "$particles" --packing 0.842 --replicas 2 --settle 0 --sweeps 1
check 'too small a box' refuses 2 '2 disks can start' "$particles" --disks 2
check 'one replica has no error' refuses 2 '--replicas must be' "$particles" --replicas 1
check 'no sweeps' refuses 2 '--sweeps must be' "$particles" --sweeps 0
check 'a missing value' refuses 2 'try --help' "$particles" --disks
check 'an unknown option' refuses 2 'try --help' "$particles" --fast
check 'a stray argument' refuses 2 "unexpected argument '72'" "$particles" 72
check 'a picture in no folder' cannot_draw_to missing/disks.svg
check 'a picture on a full disk' cannot_draw_to /dev/full
check 'output to a full disk' \
    refuses 1 'cannot write the output' to_full_disk "$particles" "${brief[@]}"
finish
