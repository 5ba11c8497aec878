# shellcheck shell=bash
# What the tests of the examples share. They run in a scratch folder, and print TAP.
set -u
export LC_ALL=C
: "${top_srcdir:?run this through make check}" "${top_builddir:?}"

scratch=$(mktemp -d) && cd "$scratch" || exit
trap 'rm -rf "$scratch"' EXIT
touch out err
cases=0

# check NAME COMMAND...: one case. A failure shows what the latest `exits` captured.
check() {
    local name=$1
    shift
    if "$@"; then
        echo "ok $((++cases)) - $name"
    else
        echo "not ok $((++cases)) - $name"
        head -n 20 out err | sed 's/^/# /'
    fi
}

skip() {
    echo "ok $((++cases)) - $1 # SKIP $2"
}

# check_on_double BACKEND NAME COMMAND...: a case for a program that is linked over the double.
check_on_double() {
    local backend=$1 name="$1 on the double: $2"
    shift 2
    if [[ ${UMP_HAVE_CUDA:?} != 1 || ($backend == managed && ${UMP_HAVE_MANAGED:?} != 1) ]]; then
        skip "$name" "this build has no $backend back end"
    else
        UMPOOL_BACKEND=$backend check "$name" "$@"
    fi
}

# exits STATUS COMMAND...: runs it, with its output in the files out and err.
exits() {
    local status=$1
    shift
    "$@" >out 2>err
    (($? == status))
}

# prints PATTERN COMMAND...: it succeeds, and a line of its output matches.
prints() {
    exits 0 "${@:2}" && grep -Eq -- "$1" out
}

# refuses STATUS TEXT COMMAND...: it ends with that status and message, and prints no result.
refuses() {
    exits "$1" "${@:3}" && grep -Fq -- "$2" err && [[ ! -s out ]]
}

to_full_disk() {
    "$@" >/dev/full
}

finish() {
    echo "1..$cases"
}
