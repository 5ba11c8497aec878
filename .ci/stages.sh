# shellcheck shell=bash
# shellcheck disable=SC2034  # .ci/run reads the variables
# The stages of .ci/run. To add one, write stage_NAME and list NAME here.

STAGES=(check format tidy shellcheck werror cpu_only)
[[ -z $(git ls-files '*.py' 2>/dev/null) ]] || STAGES+=(mypy)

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

stage_mypy() {
    with_tracked '*.py' -- mypy --strict
}
