# shellcheck shell=bash
# pagerank's results and arguments, on graphs whose equations can be solved exactly.
# shellcheck source=tests/support/tap.sh
source "${top_srcdir:?}/tests/support/tap.sh"
# shellcheck source=tests/programs/examples/ranks.sh
source "$top_srcdir/tests/programs/examples/ranks.sh"

pagerank=$top_builddir/examples/pagerank
on_double=$top_builddir/tests/examples/pagerank-double

# star LEAVES: each leaf points to 0, which dangles. With d = 1 + 1.85 LEAVES, a leaf has 1 / d.
star() {
    seq "$1" | sed 's/$/ 0/'
}

printf '1 2\n1 3\n2 3\n3 1\n' >triangle
printf '1 2\n' >dangling
printf '1 1\n1 2\n2 1\n' >loop
printf '7 7\n' >alone
printf '100 9\n9 20\n20 100\n' >cycle
printf '9223372036854775807 9223372036854775806\n' >wide
printf '1 2\n1 3\n1 2\n2 3\n3 1\n1 2\n' >repeats
star 20 >small
star 300000 >hub

# on_each_back_end NAME RANKS ARGUMENT...
on_each_back_end() {
    local name=$1 expected=$2 backend
    shift 2
    check "$name" ranks "$expected" "$pagerank" "$@"
    for backend in mirror managed; do
        check_on_double $backend "$name" ranks "$expected" "$on_double" "$@"
    done
}

on_each_back_end 'a triangle' "$triangle" triangle
on_each_back_end 'dangling rank is spread' '2=37/57 1=20/57' dangling
on_each_back_end 'a self-loop is an edge' '1=37/57 2=20/57' loop
on_each_back_end 'one vertex' '7=1/1' alone
on_each_back_end 'ties go by id' '9=1/3 20=1/3 100=1/3' cycle
on_each_back_end 'the default is ten' "0=18/38 $(seq -f '%g=1/38' -s ' ' 9)" small
check 'ids of 63 bits' ranks '9223372036854775806=37/57 9223372036854775807=20/57' "$pagerank" wide
check 'a repeated edge counts once' ranks "$triangle" "$pagerank" repeats
check 'and is reported' grep -q 'ignored 2 repeated' err
check 'a large hub settles' ranks '0=255001/555001 1=1/555001' "$pagerank" hub --top 2

# The double's own counters: an iteration that moved a pool would pass the bound many times over.
stays_on_gpu() {
    local to_device to_host
    star 100000 >medium
    TRAFFIC_FILE=traffic ranks '0=85001/185001' "$on_double" medium --top 1 &&
        read -r to_device to_host <traffic && echo "# bytes: $to_device in, $to_host out" &&
        ((to_device > 100000 * 56 && to_device < 100000 * 56 * 3 && to_host < 100000 * 56 * 3))
}
for backend in mirror managed; do
    check_on_double $backend 'the pools stay on the GPU' stays_on_gpu
    FAULT_KERNEL=7 check_on_double $backend 'a kernel that faults' \
        refuses 1 'cannot iterate' "$on_double" triangle
done

check '--top 0' ranks "0=18/38 $(seq -f '%g=1/38' -s ' ' 20)" "$pagerank" small --top 0
check '--top=1, first' ranks '3=703/1769' "$pagerank" --top=1 triangle
check '--top beyond the end' ranks "$triangle" "$pagerank" triangle --top 99
check 'standard input' ranks '2=37/57 1=20/57' "$pagerank" - <dangling
check 'help' prints '^usage: pagerank' "$pagerank" --help
check 'no file' refuses 2 'expected one FILE' "$pagerank"
check 'two files' refuses 2 'expected one FILE' "$pagerank" triangle loop
check 'an unknown option' refuses 2 '--fast' "$pagerank" triangle --fast
check '--top alone' refuses 2 '--top' "$pagerank" triangle --top
check '--top -1' refuses 2 '--top must be a whole number' "$pagerank" triangle --top -1
check 'a full disk, at the close' \
    refuses 1 'cannot write the output: No space' to_full_disk "$pagerank" triangle
star 1000 >long
check 'a full disk, midway' \
    refuses 1 'cannot write the output: No space' to_full_disk "$pagerank" long --top 0
finish
