# shellcheck shell=bash
# Builds the first program as a user would, with the flags of pkg-config.
# shellcheck source=tests/support/tap.sh
source "${top_srcdir:?}/tests/support/tap.sh"

first=$top_srcdir/examples/first
export PKG_CONFIG_PATH=$top_builddir${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}
read -ra cc <<<"${CC:?}"

# 1000000 zones move at speed 1 for 100 steps of 0.25.
gives_total() {
    exits 0 "$1" && [[ $(<out) == 25000000 ]]
}

with_cc() {
    local flags
    read -ra flags < <(pkg-config --cflags --libs umpool) &&
        exits 0 "${cc[@]}" -O2 -Wall -Wextra -Werror "$first/main.c" "$first/zones_kernels.c" \
            "${flags[@]}" -o plain && gives_total ./plain
}

with_nvcc() {
    local compile link
    read -ra compile <<<"$(pkg-config --variable=nvccflags umpool-cuda) \
        $(pkg-config --cflags umpool-cuda)" &&
        read -ra link < <(pkg-config --cflags --libs umpool-cuda) &&
        exits 0 "$NVCC" "${compile[@]}" -x cu -c "$first/zones_kernels.c" -o kernels.o &&
        exits 0 "${cc[@]}" -O2 "$first/main.c" kernels.o "${link[@]}" -o cuda && gives_total ./cuda
}

check 'with the C compiler alone' with_cc
if [[ $UMP_HAVE_CUDA == 1 ]]; then
    check 'with its kernel file through nvcc' with_nvcc
else
    skip 'with its kernel file through nvcc' 'no nvcc'
fi
finish
