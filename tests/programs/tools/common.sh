# shellcheck shell=bash disable=SC2034
# What the tests of the umpool command share.
# shellcheck source=tests/support/tap.sh
source "${top_srcdir:?run this through make check}/tests/support/tap.sh"

umpool=$top_builddir/tools/umpool
sabotaged=$top_builddir/tools/umpool-sabotaged
on_double=$top_builddir/tools/umpool-double
policies=(auto demand prefetch resident read-mostly zero-copy stream)
# Threads that spin between loops would starve the tests that run beside this one.
export OMP_WAIT_POLICY=passive
# The real build sees no GPU, so that it gives the same answers on every machine.
export CUDA_VISIBLE_DEVICES=-1

# check_if NEED NAME COMMAND...: NEED lists any of cuda, managed and python.
check_if() {
    if [[ ($1 == *cuda* && ${UMP_HAVE_CUDA:?} != 1) ||
        ($1 == *managed* && ${UMP_HAVE_MANAGED:?} != 1) ]] ||
        { [[ $1 == *python* ]] && ! command -v python3 >/dev/null; }; then
        skip "$2" "it needs $1"
    else
        check "${@:2}"
    fi
}

# lines COUNT PATTERN: that many lines of the latest output match.
lines() {
    (($(grep -Ec -- "$2" out) == $1))
}

# json EXPRESSION [ARGUMENT...]: the latest output is JSON, and this is true of it as `j`.
json() {
    python3 -c 'import json, sys
j, args = json.load(open("out", encoding="utf-8")), sys.argv[2:]
sys.exit(not eval("(" + sys.argv[1] + ")"))' "$@"
}
