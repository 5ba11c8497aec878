#!/usr/bin/env bash
# umpool inspect, on the file of version 1 and on one with broken lists.
# shellcheck source=tests/programs/tools/common.sh
source "${top_srcdir:?run this through make check}/tests/programs/tools/common.sh"

sample=$top_srcdir/tests/save/version-1.pools
knot='a "knot" \N &lt;'
UMPOOL_BACKEND=host "$top_builddir/tests/save/knots" || exit

shows_the_sample() {
    prints '^format version 1, ' "$umpool" inspect "$sample" && lines 3 '^pool ' &&
        lines 1 'live nodes: 35, 87.5% of the slots up to ref 40' &&
        lines 1 'back link at offset 12: 33 live, 2 nil, 0 broken' &&
        lines 1 "offset 16, 2 refs, into 'roads': 6 live, 64 nil" &&
        lines 1 'lists: 3, 1 empty, 0 broken' && lines 1 'nodes: 35, 26 in the longest'
}

counts_what_is_broken() {
    prints 'lists: 3, 0 empty, 2 broken' "$umpool" inspect knots.pools &&
        lines 1 '^  scatter: 50.0% adjacent, 25.0% near, 25.0% far' &&
        lines 1 'link at offset 0: 5 live, 4 nil, 1 broken' &&
        lines 1 'refs: 1, 0 live, 0 nil, 1 broken' && lines 1 'into a pool that was not saved'
}

gives_json() {
    exits 0 "$umpool" --json inspect knots.pools &&
        json 'j["ok"] and j["items"][0]["name"] == j["items"][2]["pool"] == args[0] and
            [j["items"][2][k] for k in ("nodes", "adjacent", "near", "far")] == [7, 2, 1, 1] and
            j["items"][0]["links"][1]["pool"] is None and j["items"][3]["broken"] == 1' "$knot" &&
        exits 1 "$umpool" --json inspect absent && json 'not j["ok"] and "No such" in j["error"]'
}

# Towns have 33 links each way and 6 into roads; roads have 3 and 6; three heads lead in.
draws_every_link() {
    exits 0 "$umpool" inspect --dot "$sample" && lines 84 ' -> ' && lines 41 '^    p[0-9_]+ \[' &&
        lines 1 '^  p6_6 -> p6_8;' && exits 0 "$umpool" inspect "$sample" --dot=roads && lines 3 ' -> '
}

graphviz_keeps_the_name() {
    exits 0 "$umpool" inspect "--dot=$knot" knots.pools && dot -Tsvg out >svg 2>err &&
        [[ ! -s err ]] && grep -Fq '>a &quot;knot&quot; \N &amp;lt;<' svg &&
        (($(grep -c '(not live)' svg) == 2))
}

finds_damage() {
    head -c -1 "$sample" >./-cut && refuses 1 'is truncated' "$umpool" inspect -- -cut &&
        printf x >>./-cut && refuses 1 "checksum of 'towns'" "$umpool" inspect --dot ./-cut
}

check "the layout, the occupancy and the lists" shows_the_sample
check "scatter, cycles and dead links" counts_what_is_broken
check_if python "JSON" gives_json
check "a drawing has every node and link" draws_every_link
if command -v dot >/dev/null; then
    check "Graphviz shows a name as it is" graphviz_keeps_the_name
else
    skip "Graphviz shows a name as it is" "there is no dot"
fi
check "too many nodes to draw" refuses 1 'the limit is 1000' "$umpool" inspect --dot knots.pools
check "no such pool" refuses 1 'no pool step' "$umpool" inspect --dot=step "$sample"
check "a damaged file" finds_damage
check "another kind of file" refuses 1 'not a file of pools' "$umpool" inspect "$umpool"
check "no file" refuses 2 'needs a file' "$umpool" inspect
check "two files" refuses 2 'does not take b' "$umpool" inspect a b
check "both formats" refuses 2 'choose --dot or --json' "$umpool" inspect --dot --json "$sample"
finish
