# shellcheck shell=bash
# The man pages say what the command and the option table do.
# shellcheck source=tests/support/tap.sh
source "${top_srcdir:?}/tests/support/tap.sh"

man=$top_srcdir/man
umpool=$top_builddir/tools/umpool

entries_are_current() {
    "$top_builddir/man/environment" <"$man/umpool-env.7" >now &&
        exits 0 diff "$man/umpool-env.7" now
}

# From the usage lines, the page gets its synopsis, a section each and an entry for each option.
page_matches_help() {
    local name
    "$umpool" --help >help || return
    sed -n 's/^  \([a-z]\+\) .*/\1/p' help >names
    while read -r name; do
        "$umpool" "$name" --help >>help || return
    done <names
    {
        sed -n 's/^usage: \(umpool [a-z]\)/\1/p' help
        cat names
        grep -oe '--[a-z-]\+' help
    } | sort -u >wanted

    tr -d '\\"' <"$man/umpool.1" | tr -s ' ' >plain
    {
        sed -n '/^\.SH SYNOPSIS/,/^\.fi/s/^\.BR //p; s/^\.SS //p' plain
        sed -n '/^\.TP/{n;p}' plain | grep -oe '--[a-z-]\+'
    } | sort -u >found
    exits 0 diff wanted found
}

formats_cleanly() {
    exits 0 groff -man -ww -z -Tutf8 "$man"/*.[1-9] && [[ ! -s err ]]
}

check 'umpool-env(7) has the option table; make update-man rewrites it' entries_are_current
check 'umpool(1) has the subcommands and options of --help' page_matches_help
if command -v groff >/dev/null; then
    check 'groff has no warning' formats_cleanly
else
    skip 'groff has no warning' 'no groff'
fi
finish
