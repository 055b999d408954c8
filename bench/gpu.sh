#!/bin/bash
# Builds, checks and times the CUDA back end; docs/gpu.md says what it needs.
#
#   gpu.sh            all of it, on a machine with a GPU
#   gpu.sh pack KIT   on any machine: pack the parts that need packages into the archive KIT
#   gpu.sh run KIT    on a machine with a GPU and no packages: all the rest
#
# PYTHON names a Python with PyTorch, timm and pytest. Every step is tried, and any failure shows in
# the exit status.
set -euo pipefail
mode=${1:-all}
case $mode:$# in
all:0) ;;
pack:2 | run:2) kit=$(realpath "$2") ;;
*) sed -n '4,6s/^# *//p' "$0" >&2 && exit 2 ;;
esac
cd "$(dirname "$0")/.."

build=$PWD/build-gpu
programs=$build/programs
python=${PYTHON:-python3}
failures=()

# RPATH, unlike RUNPATH, also finds the libraries that a kit's libraries need.
build_programs() {
    ./setup.sh gpu
    cmake -S . -B "$build/host" --log-level=WARNING -DTHAW_TESTS=ON \
        -DCMAKE_RUNTIME_OUTPUT_DIRECTORY="$programs" \
        -DCMAKE_EXE_LINKER_FLAGS="-Wl,--disable-new-dtags" -DCMAKE_BUILD_RPATH="\$ORIGIN/lib"
    cmake --build "$build/host" --parallel "$(nproc)" --target command csrnet_probe gpu_probe gpu_tests
}

# The compiler's own libraries stay behind, since CUDA's must find the other machine's.
pack() {
    rm -rf "${programs:?}"/lib* "$programs"/*.safetensors # from an earlier run
    mapfile -t libraries < <(ldd "$programs"/* | awk '$2 == "=>" { print $3 }' | sort -u |
        grep -Ev '/lib(c|m|dl|rt|pthread|resolv|stdc\+\+|gcc_s)\.so')
    mkdir "$programs/lib"
    cp -L "${libraries[@]}" "$programs/lib"
    tar -czf "$kit" -C "$build" programs
    rm -r "${programs:?}/lib"
    du -h "$kit"
}

sanitize() {
    printf '%s\0' "$programs"/test_* | xargs -0 -n 1 -P 0 compute-sanitizer --tool "$1" --error-exitcode 1
}

step() {
    printf '\n== %s (at %d s)\n' "$*" "$SECONDS"
    "$@" || failures+=("$*")
}

if [ "$mode" = run ]; then
    mkdir -p "$build"
    tar -xzf "$kit" -C "$build"
else
    build_programs
fi
if [ "$mode" = pack ]; then
    pack
    exit
fi

# The cuDNN that pip put beside PyTorch may be the only one.
site=$("$python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
cmake -S . -B "$build/module" -DTHAW_CUDA_ONLY=ON -DCMAKE_PREFIX_PATH="$site/nvidia/cudnn"
cmake --build "$build/module" --parallel "$(nproc)"
cp "$build/module/libthaw_cuda.so" "$programs"
export THAW=$programs/thaw PYTHONUNBUFFERED=1

# Stops here, with the cause, if there is no GPU.
"$THAW" similarity examples/data/ratings.csv --between items --top 1 --device cuda >/dev/null

for test in "$programs"/test_*; do
    step "$test"
done
step "$python" -m pytest tests/cuda -k on_gpu
step "$python" bench/gpu.py
step "$python" bench/csrnet.py gpu
for tool in memcheck racecheck synccheck; do
    step sanitize "$tool"
done

for failure in "${failures[@]}"; do
    echo "FAILED: $failure"
done
[ ${#failures[@]} = 0 ] && echo "Passed"
