# shellcheck shell=bash
# Installs missing Debian or Ubuntu packages. Sourced by quickstart and .ci/run.

missing_packages=()

# need PACKAGE COMMAND...: notes PACKAGE as missing unless COMMAND succeeds. Probing, and not
# asking dpkg, accepts tools that were installed in another way.
need() {
    local package=$1
    shift
    "$@" >/dev/null 2>&1 || missing_packages+=("$package")
}

has_header() {
    echo "#include <$1>" | "${CC:-gcc}" -E -
}

install_missing_packages() {
    ((${#missing_packages[@]})) || return 0
    local as_root=() packages=("${missing_packages[@]}")
    missing_packages=()

    if ! command -v apt-get >/dev/null; then
        echo "Install your system's equivalents of these Debian packages: ${packages[*]}" >&2
        return 1
    fi
    if ((EUID != 0)); then
        if ! command -v sudo >/dev/null; then
            echo "There is no sudo. As root, run: apt-get install ${packages[*]}" >&2
            return 1
        fi
        as_root=(sudo)
    fi
    echo "Installing missing packages${as_root[*]:+ through sudo}: ${packages[*]}"
    # One unreachable source fails the update, though the others may have all that is needed.
    "${as_root[@]}" apt-get -qq update || echo "Trying with the package lists as they are." >&2
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get -qq -y --no-install-recommends install "${packages[@]}"
}

has_compilers() {
    hash gcc g++ make && has_header stdio.h
}

install_build_packages() {
    need build-essential has_compilers
    need autoconf hash autoreconf
    need automake hash automake
    need libtool hash libtoolize
    need pkg-config hash pkg-config
    need libhwloc-dev pkg-config --exists hwloc
    need libxxhash-dev pkg-config --exists libxxhash
    need libcmocka-dev pkg-config --exists cmocka
    need libjansson-dev pkg-config --exists jansson
    install_missing_packages
}

# Optional, and large, so only CI asks for it.
need_mpi() {
    need libopenmpi-dev pkg-config --exists ompi-c
    need openmpi-bin hash mpirun
}
