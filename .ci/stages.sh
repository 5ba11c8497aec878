# shellcheck shell=bash
# shellcheck disable=SC2034  # .ci/run reads the variables
# The stages of .ci/run. To add one, write stage_NAME and list NAME here.

FIRST=(check)
THEN=(asan tsan tidy format shellcheck mypy)
# These run beside THEN, as configure runs and last tests would leave a core idle.
ASIDE=(cpu_only no_managed old_gpu cuda12 mutate headers install)

SKIP_STATUS=77
TEST_LOG=build/test-suite.log

# with_tracked PATTERN... -- COMMAND...: runs COMMAND on the tracked files that match.
with_tracked() {
    local patterns=()
    while [[ $1 != -- ]]; do
        patterns+=("$1")
        shift
    done
    shift
    git ls-files -z "${patterns[@]}" | xargs -0 -r "$@"
}

has_nvcc() {
    command -v nvcc >/dev/null || [[ -x /usr/local/cuda/bin/nvcc ]]
}

# Warnings are errors in every build. All lie at one depth, so they share objects through ccache.
COMMON_OPTIONS=(--enable-werror CC="ccache gcc" NVCC_LAUNCHER=ccache)
has_nvcc && COMMON_OPTIONS+=(--with-cuda-arch=90)
export CCACHE_DIR=${CCACHE_DIR:-$PWD/build-ci/ccache} CCACHE_NOHASHDIR=1

# configure_in NAME OPTION...: configures build-NAME.
configure_in() {
    local folder=build-$1
    shift
    [[ -x configure ]] || autoreconf --install || return
    mkdir -p "$folder" && (cd "$folder" && ../configure -q "${COMMON_OPTIONS[@]}" "$@" >/dev/null)
}

# make_in NAME ARGUMENT...
make_in() {
    make -s -C "build-$1" -j"$(nproc)" "${@:2}" >/dev/null
}

# test_in NAME ARGUMENT...: runs the compiled tests in build-NAME, and prints their totals and failures.
test_in() {
    local log=build-$1/test-suite.log status=0

    rm -f "$log"
    make_in "$1" check-compiled "${@:2}" || status=$?
    [[ -f $log ]] || return 1
    ((status == 0)) || grep -Ev '^(ok |PASS:|SKIP:)' "$log" | head -n 200
    sed -n 's/^# \([A-Z]*\): *\([1-9][0-9]*\)$/\1 \2/p' "$log" | xargs
    return "$status"
}

# skip_stage REASON: the status of a stage that cannot run here.
skip_stage() {
    echo "skipped: $1"
    return "$SKIP_STATUS"
}

stage_check() {
    rm -f "$TEST_LOG"
    # VERBOSE prints the logs of failed tests.
    VERBOSE=1 ./quickstart check "${COMMON_OPTIONS[@]}"
}

stage_format() {
    with_tracked '*.c' '*.h' '*.cu' '*.cuh' -- clang-format --dry-run --Werror
}

stage_tidy() {
    local flags
    configure_in tidy && make_in tidy examples/trials_digest.h &&
        read -ra flags < <(make -s -C build-tidy print-cflags) || return
    with_tracked '*.c' -- -P "$(nproc)" -I '{}' \
        env -C build-tidy ../.ci/tidy-file '../{}' "${flags[@]}"
}

stage_shellcheck() {
    # Scripts without a suffix are known by their first line.
    {
        git ls-files '*.sh'
        git grep -n -I -E '^#!.*[/ ](ba)?sh$' | sed -n 's/:1:#!.*//p'
    } | sort -u | xargs -d '\n' shellcheck --external-sources
}

stage_asan() {
    configure_in asan CFLAGS="-O1 -g1" \
        CC="ccache gcc -fsanitize=address,undefined -fno-sanitize-recover=all" &&
        ASAN_OPTIONS=protect_shadow_gap=0 test_in asan
}

# With clang, since its OpenMP tells the sanitizer of its own synchronisation, and gcc's does not.
# It leaves the sanitizer's functions undefined in libraries. For time, the sweeps from one thread
# are left out, and on the double the conformance suite runs under one policy, but for its threads.
stage_tsan() {
    # A forked child that closes blocks starts a thread to serve its faults, which glibc allows.
    local -x TSAN_OPTIONS="ignore_noninstrumented_modules=1 die_after_fork=0"
    local -x OMP_WAIT_POLICY=passive
    local slow=(tests/{ensembles-real,failing/in-turn,model-real,model-double,conformance-double})
    local pattern

    configure_in tsan CFLAGS="-O1 -gline-tables-only" CC="ccache clang -fsanitize=thread" \
        LDFLAGS=-Wl,-z,undefs && test_in tsan EXCEPT="${slow[*]}" || return
    has_nvcc || return 0
    make_in tsan tests/conformance-double || return
    for pattern in '*/auto/*' 'linux/*/threads/*'; do
        env -C build-tsan tests/conformance-double "$pattern" 2>&1 |
            grep -Ev '^\[ +(RUN|OK) +\]' || return
    done
}

stage_cpu_only() {
    configure_in cpu-only --without-cuda CFLAGS=-O0 && make_in cpu-only &&
        test_in cpu-only ONLY="tests/public-api tests/conformance-real tests/saving/files"
}

stage_no_managed() {
    has_nvcc || skip_stage "there is no nvcc" || return
    configure_in no-managed --disable-managed && make_in no-managed &&
        test_in no-managed ONLY=tests/on-double || return
    # The ordinary build shows that the search can find one.
    calls_managed build && ! calls_managed build-no-managed
}

# calls_managed FOLDER: lists the objects of the product that can allocate managed memory.
calls_managed() {
    find "$1"/{lib,legacy,bench,examples,tools} -name '*.o' -exec nm -A --undefined-only {} + |
        grep -E ' (__real_)?(cudaMallocManaged|cuMemAllocManaged)$' | sed -n 1,3p | grep .
}

# The headers take other paths below sm_80.
stage_old_gpu() {
    has_nvcc || skip_stage "there is no nvcc" || return
    configure_in old-gpu --with-cuda-arch=75 && make_in old-gpu \
        tests/launch/{growth,shapes}_kernels.nv.o examples/trials_kernels.nv.o
}

stage_headers() {
    .ci/headers
}

stage_install() {
    CC="ccache gcc" .ci/install
}

# compile_with_cuda RELEASE PACKAGE: compiles the CUDA-facing files against that release's headers.
# PACKAGE has the crt/ headers that cudart's own include.
compile_with_cuda() {
    local folder=$PWD/build-ci/cuda-$1 file flags
    local headers=$folder/targets/x86_64-linux/include

    if [[ ! -f $headers/cuda_runtime_api.h || ! -f $headers/crt/host_config.h ]]; then
        rm -rf "$folder"
        micromamba create --quiet --yes --prefix "$folder" --override-channels -c conda-forge \
            --no-deps "cuda-cudart-dev_linux-64=$1" "$2=$1" >/dev/null || return
    fi
    printf '#define UMP_HAVE_CUDA 1\n#define UMP_HAVE_MANAGED 1\n' >"$folder/config.h"
    read -ra flags < <(make -s -C build-cuda12 print-cflags) || return
    for file in lib/cuda/cuda.c lib/memory/managed.c; do
        env -C build-cuda12 "${CC:-gcc}" -I"$folder" -isystem "$headers" "${flags[@]}" \
            -O2 -Werror -c "../$file" -o /dev/null || return
    done
}

# Prefetch and advice changed their signatures in 12.2, and again in 13.
stage_cuda12() {
    if ! command -v micromamba >/dev/null; then
        skip_stage "micromamba is needed to fetch the CUDA 12 headers"
        return
    fi
    # Without CUDA, so that the flags name no installed toolkit.
    configure_in cuda12 --without-cuda &&
        compile_with_cuda 12.1 cuda-nvcc-dev_linux-64 &&
        compile_with_cuda 12.6 cuda-crt-dev_linux-64
}

stage_mutate() {
    [[ -f build/config.h ]] || ./quickstart >/dev/null || return
    if grep -q 'UMP_HAVE_MANAGED 1' build/config.h; then
        .ci/mutate-managed build
    else
        skip_stage "this build has no managed back end"
    fi
}

stage_mypy() {
    with_tracked '*.py' -- mypy --strict
}
