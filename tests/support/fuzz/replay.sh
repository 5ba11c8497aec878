#!/bin/bash
# Replays each fuzz target's seeds, which include all that fuzzing has found.
set -u
: "${top_srcdir:?}" "${top_builddir:?}"

count=0
for folder in "$top_srcdir"/tests/support/fuzz/seeds/*; do
    for seed in "$folder"/*; do
        verdict=ok
        output=$("$top_builddir/tests/fuzz/${folder##*/}" "$seed" 2>&1) || verdict='not ok'
        [[ $verdict == ok ]] || printf '# %s\n' "${output//$'\n'/$'\n# '}"
        echo "$verdict $((++count)) - ${folder##*/}/${seed##*/}"
    done
done
echo "1..$count"
