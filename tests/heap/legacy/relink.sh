# shellcheck shell=bash
# What the tests of relinking share: building the programs with and without pkg-config's flags.
# shellcheck source=tests/support/tap.sh
source "${top_srcdir:?}/tests/support/tap.sh"

# shellcheck disable=SC2034  # the tests read it
programs=$top_srcdir/tests/heap/legacy/programs
read -ra cc <<<"${CC:?}"
read -ra cflags < <(PKG_CONFIG_PATH=$top_builddir pkg-config --cflags umpool-legacy)
read -ra libs < <(PKG_CONFIG_PATH=$top_builddir pkg-config --libs umpool-legacy)

witness=("${cc[@]}" -c -fPIC -I"$top_srcdir/include" "$top_srcdir/tests/heap/legacy/witness.c")
"${witness[@]}" -o plain.o && "${witness[@]}" -DRELINKED -o witness.o || exit
printf 'short\n%0500d\nunended' 7 >input

# expect COMPILER ARGUMENT...: keeps what the plain build prints.
expect() {
    rm -f expected
    exits 0 "$@" plain.o -o plain && exits 0 ./plain <input && [[ -s out ]] && cp out expected
}

# relink COMPILER ARGUMENT...: builds ./relinked as a user would.
relink() {
    rm -f relinked
    exits 0 "$@" witness.o "${cflags[@]}" "${libs[@]}" -o relinked
}

# ./relinked prints the same, used the heap, and drew no complaint.
matches() {
    exits 0 ./relinked <input && [[ $(<err) == 'used the heap' ]] && diff expected out >err
}

same() {
    relink "$@" && matches
}

# check_with PROGRAM NAME COMMAND...: a case that needs a program which may be absent.
check_with() {
    if command -v "$1" >/dev/null; then
        check "${@:2}"
    else
        skip "$2" "no ${1:-nvcc}"
    fi
}
