#!/bin/sh
# Installs what thaw needs and this Debian or Ubuntu machine lacks. The Makefile calls it; run it
# yourself on a machine that has no make yet. Python packages go into .venv.
set -eu
cd "$(dirname "$0")"

purpose=${1:-build}
build="build-essential cmake pkg-config libcsv-dev libarchive-dev libuchardet-dev libjansson-dev
       libxxhash-dev libopenblas-openmp-dev liblapacke-dev nettle-dev libcurl4-openssl-dev
       ca-certificates libjs-chart.js libunistring-dev libmicrohttpd-dev libsqlite3-dev"
python="python3-venv python3-dev"
mpi="libopenmpi-dev openmpi-bin"
case $purpose in
build) packages=$build ;;
mpi) packages="$build $mpi" ;;
ci) packages="$build $mpi ccache" ;;
gpu) packages="$build libcmocka-dev" ;;
test) packages="$build $python $mpi iproute2 libcmocka-dev" ;;
bench) packages="$build $python $mpi iproute2 wrk" ;;
wheel) packages="$build $python git" ;;
r) packages="$build $(command -v R >/dev/null || echo r-base-core)" ;;
fuzz) packages="$build clang libclang-rt-dev libomp-dev" ;;
lint) packages="$build $python $mpi libcmocka-dev clang-format clang-tidy libomp-dev shellcheck" ;;
*)
    echo "usage: $0 [build|mpi|gpu|test|wheel|r|bench|fuzz|lint|ci]" >&2
    exit 2
    ;;
esac

# For the test of the report. Ubuntu has Chromium only as a snap, so there the test is skipped.
if [ "$purpose" = test ] && grep -qsx ID=debian /etc/os-release; then
    packages="$packages chromium"
fi

as_root() {
    if [ "$(id -u)" = 0 ]; then
        "$@"
    elif command -v sudo >/dev/null; then
        sudo "$@"
    else
        echo "There is no sudo here. Install those packages as root, then try again." >&2
        exit 1
    fi
}

install_system_packages() {
    if ! command -v dpkg-query >/dev/null || ! command -v apt-get >/dev/null; then
        echo "There is no apt here. Going on as if the equivalents of these were installed:" "$@"
        return
    fi
    # What another package provides, as pkgconf does pkg-config, counts as installed.
    installed=$(dpkg-query --show --showformat '${db:Status-Status} ${Package} ${Provides}\n' |
        grep '^installed ' | tr -s ' ,' '\n')
    missing=
    for package in "$@"; do
        echo "$installed" | grep -qxF "$package" || missing="$missing $package"
    done
    if [ -n "$missing" ]; then
        echo "Installing missing packages:$missing"
        # One broken source fails the update, yet the packages may well be in the others.
        as_root apt-get update -qq || true
        # shellcheck disable=SC2086
        as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends $missing
    fi
}

install_python_packages() {
    stamp=.venv/$purpose.installed
    if ! cat requirements/*.txt | cmp -s - "$stamp"; then
        echo "Installing requirements/$purpose.txt into .venv"
        [ -x .venv/bin/pip ] || python3 -m venv .venv
        .venv/bin/pip install --quiet --disable-pip-version-check -r "requirements/$purpose.txt"
        cat requirements/*.txt >"$stamp"
    fi
}

# shellcheck disable=SC2086
install_system_packages $packages
case $purpose in
build | mpi | gpu | fuzz | r | ci) ;;
*) install_python_packages ;;
esac
