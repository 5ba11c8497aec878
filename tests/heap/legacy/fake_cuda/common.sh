# shellcheck shell=bash
# shellcheck source=tests/support/tap.sh
source "${top_srcdir:?}/tests/support/tap.sh"

plays() {
    exits 0 "$top_builddir/tests/legacy-scenes" "$1"
}

# tells SCENE PATTERN...: with the statistics on, each matches a line of standard error.
tells() {
    UMPOOL_STATS=1 plays "$1" || return
    for pattern in "${@:2}"; do
        grep -Eq -- "$pattern" err || return
    done
}

# on_both NAME COMMAND...
on_both() {
    check_on_double managed "$@"
    check_on_double mirror "$@"
}
