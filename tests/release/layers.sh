# shellcheck shell=bash
# The shape of the sources: a layer includes only what lies below it, and the API has no spare part.
# shellcheck source=tests/support/tap.sh
source "${top_srcdir:?}/tests/support/tap.sh"

# The layers whose headers each may include, besides its own.
core='pool slots backend platform'
declare -A below=(
    [include]='' [policies]='' [platform]=''
    [backend]=platform [slots]=platform
    [pool]='policies slots backend platform'
    [launch]=$core
    [heap]=$core [save]=$core [ensemble]=$core [pointers]="$core umpool/heap.h"
    [list]="launch $core"
    [legacy]='umpool/heap.h umpool/detail/hooks.h'
    [mpi]=umpool/detail/peers.h
    [tools]='save platform umpool.h umpool/kernel.h'
)

# The public headers that belong to an upper layer. Any layer may include the others.
declare -A owner=(
    [umpool.h]=application [umpool/kernel.h]=application [umpool/trial.h]=application
    [umpool/heap.h]=heap [umpool/detail/hooks.h]=heap
    [umpool/pointers.h]=pointers [umpool/save.h]=save [umpool/mpi.h]=mpi
    [umpool/ensemble.h]=ensemble [umpool/run.h]=ensemble [umpool/detail/peers.h]=ensemble
    [umpool/along.h]=list [umpool/arrays.h]=list [umpool/operator.h]=list
    [umpool/predicate.h]=list [umpool/relink.h]=list [umpool/scan.h]=list
)

# search ROOT GREP-ARGUMENT...: in the sources alone, as the build may be in the same folders.
search() {
    (cd "$1" && grep -r --include='*.'{c,h,cu,cuh,cc,cpp,hpp} "${@:2}")
}

# Prints each include under a root that reaches upward or sideways, and each unknown layer.
strays() {
    local file form header layer target
    while read -r file form header; do
        layer=${file#lib/} && layer=${layer%%/*}
        if [[ $form == '<' && $layer == include ]]; then
            continue
        elif [[ $header == umpool[/.]* ]]; then
            target=${owner[$header]-$layer}
        elif [[ $header == */* && ($form == '"' || -e $1/lib/$header || -e $1/$header) ]]; then
            target=${header#lib/} && target=${target%%/*}
        else
            continue
        fi
        if [[ ! -v below[$layer] ]]; then
            echo "$file: its layer is not in the table"
        elif [[ " $layer ${below[$layer]} " != *" $target "* &&
            " ${below[$layer]} " != *" $header "* ]]; then
            echo "$file includes $header"
        fi
    done < <(search "$1" -soE '^# *include *["<][^">]+' include lib policies legacy mpi tools |
        sed -E 's/:# *include *(.)/ \1 /')
}

# Prints each function and macro of the public headers that no example or test names. Those that
# end in an underscore are not API, and UMP_API only marks the rest.
spares() {
    search "$1" -hoP '^#define \KUMP_\w+|^(?=\w)[^(]*[ *(]\Kump_\w+(?=\)?\()' include |
        grep -Ev '_$|^UMP_API$' | sort -u >public
    search "$1" -howE '(ump|UMP)_\w+' examples tests | sort -u | comm -23 public -
}

# Prints each export with an underscore that neither a header nor another library calls.
spare_internals() {
    search "$1" -hoP '^UMP_\w*API.*\b\Kump_\w+_(?=\()' include | sort -u >internal
    search "$1" -hvP '^UMP_\w*API' include legacy mpi | grep -owE 'ump_\w+_' | sort -u |
        comm -23 internal -
}

# finds TEXT COMMAND...: it prints just that.
finds() {
    "${@:2}" >out 2>err && [[ $(sort out) == "$1" && ! -s err ]]
}

mkdir -p bad/{include,lib/{pool,save,new},legacy,mpi,examples,tests}
printf '#include "%s"\n' launch/party.h platform/log.h >bad/lib/pool/a.c
printf '#include <%s>\n' umpool/heap.h umpool/pool.h sys/stat.h >bad/lib/save/b.c
echo '#include "pool/pool.h"' >bad/lib/new/c.c
printf 'UMP_API int %s(void);\n' ump_used ump_unused ump_inner_ >bad/include/d.h
echo 'ump_used();' >bad/tests/e.c

check 'no include reaches upward or sideways' finds '' strays "$top_srcdir"
check 'one that does is found' finds 'lib/new/c.c: its layer is not in the table
lib/pool/a.c includes launch/party.h
lib/save/b.c includes umpool/heap.h' strays bad
check 'an example or a test names every public function and macro' finds '' spares "$top_srcdir"
check 'one that none names is found' finds ump_unused spares bad
check 'every internal export is called' finds '' spare_internals "$top_srcdir"
check 'one that is not is found' finds ump_inner_ spare_internals bad
finish
