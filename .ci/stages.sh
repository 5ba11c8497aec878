# shellcheck shell=bash
# shellcheck disable=SC2034  # .ci/run reads the variables
# The stages of .ci/run. To add one, write stage_NAME and list NAME here.

STAGES=(check format tidy shellcheck werror cpu_only cuda12 mutate)
[[ -z $(git ls-files '*.py' 2>/dev/null) ]] || STAGES+=(mypy)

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

# configure_in NAME OPTION...: configures build-ci/NAME.
configure_in() {
    local folder=build-ci/$1
    shift
    [[ -x configure ]] || autoreconf --install || return
    mkdir -p "$folder" && (cd "$folder" && ../../configure --quiet "$@" >/dev/null)
}

# build_strictly NAME OPTION...: compiles everything, tests too, with warnings as errors.
build_strictly() {
    configure_in "$@" --enable-werror &&
        make -s -C "build-ci/$1" -j"$(nproc)" check TESTS= >/dev/null
}

# skip_stage REASON: the status of a stage that cannot run here.
skip_stage() {
    echo "skipped: $1"
    return "$SKIP_STATUS"
}

stage_check() {
    rm -f "$TEST_LOG"
    # VERBOSE prints the logs of failed tests.
    VERBOSE=1 ./quickstart check
}

stage_format() {
    with_tracked '*.c' '*.h' '*.cu' '*.cuh' -- clang-format --dry-run --Werror
}

stage_tidy() {
    local flags
    configure_in tidy && read -ra flags < <(make -s -C build-ci/tidy print-cflags) || return
    with_tracked '*.c' -- -P "$(nproc)" -I '{}' \
        env -C build-ci/tidy ../../.ci/tidy-file '../../{}' "${flags[@]}"
}

stage_shellcheck() {
    # Scripts without a suffix are known by their first line.
    {
        git ls-files '*.sh'
        git grep -n -I -E '^#!.*[/ ](ba)?sh$' | sed -n 's/:1:#!.*//p'
    } | sort -u | xargs -d '\n' shellcheck --external-sources
}

stage_werror() {
    # Warnings do not depend on the architecture, and each further one costs compile time.
    local options=()
    grep -qs 'UMP_HAVE_CUDA 1' build/config.h && options=(--with-cuda-arch=90)
    build_strictly werror "${options[@]}"
}

stage_cpu_only() {
    build_strictly cpu-only --without-cuda CFLAGS=-O1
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
    read -ra flags < <(make -s -C build-ci/cuda12 print-cflags) || return
    for file in lib/platform/cuda.c lib/backend/managed.c; do
        env -C build-ci/cuda12 "${CC:-gcc}" -I"$folder" -isystem "$headers" "${flags[@]}" \
            -O2 -Werror -c "../../$file" -o /dev/null || return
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
