"""CSRNet's second stage beside PyTorch: ResNet-50 forward, a training step, and an epoch.

`csrnet.py gpu` times an epoch on a GPU instead, with the backbone frozen and fine-tuned.
It needs torch, timm and safetensors, and fetches ResNet-50's weights if they are not cached.
"""

import importlib
import importlib.util
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

from common import CORES, ROOT, THAW, Race, print_races, ratings_of, seconds

if not (importlib.util.find_spec("torch") and importlib.util.find_spec("timm")):
    print("SKIPPED: bench/csrnet.py needs torch and timm")
    sys.exit()

sys.path.append(str(ROOT / "tests" / "support"))
torch, twin, workshop = map(importlib.import_module, ("torch", "twin", "workshop"))

MAPS = 1024
STEP_MAPS = 32
BFLOAT16_MAPS = 64
REPEATS = 3
WARMING_STEPS = 40
KEPT_ON_CPU = ("first_event", "first_query")
LAYOUTS = (torch.contiguous_format, torch.channels_last)

Arrays = dict[str, Any]
Widen = Callable[[Arrays], object]


def fastest(works: list[Callable[[], object]], repeats: int = REPEATS) -> float:
    """The time of the best of several ways, each warmed up first."""
    for work in works:
        work()
        work()
    return min(seconds(work, repeats) for work in works)


def peer_forward(weights: Path) -> float:
    """Seconds a map. Freezing folds the batch norms and packs the weights for oneDNN."""
    times: list[float] = []
    with torch.no_grad():
        for layout, batch in product(LAYOUTS, (64, 256)):
            eager = twin.resnet_from_file(weights).eval().to(memory_format=layout)
            maps = torch.rand(batch, 3, 32, 32).to(memory_format=layout)
            frozen = torch.jit.optimize_for_inference(torch.jit.trace(eager, maps))
            times.append(fastest([partial(eager, maps), partial(frozen, maps)]) / batch)
    return min(times)


def peer_forward_in_bfloat16(weights: Path) -> float:
    """Few maps and repeats, because a CPU without the instructions is very slow at it."""
    ways: list[Callable[[], object]] = []
    with torch.no_grad():
        for layout in LAYOUTS:
            eager = twin.resnet_from_file(weights).eval().bfloat16().to(memory_format=layout)
            maps = torch.rand(BFLOAT16_MAPS, 3, 32, 32).bfloat16().to(memory_format=layout)
            ways.append(partial(torch.jit.freeze(torch.jit.trace(eager, maps)), maps))
        return fastest(ways, 1) / BFLOAT16_MAPS


def peer_step(weights: Path) -> float:
    def stepper(layout: object) -> Callable[[], None]:
        backbone = twin.resnet_from_file(weights).train().to(memory_format=layout)
        adam = torch.optim.Adam(backbone.parameters(), lr=1e-4, fused=True)
        maps = torch.rand(STEP_MAPS, 3, 32, 32).to(memory_format=layout)

        def step() -> None:
            adam.zero_grad()
            (backbone(maps).square().sum() / STEP_MAPS).backward()
            adam.step()

        return step

    return fastest([stepper(layout) for layout in LAYOUTS], 5) / STEP_MAPS


def frozen_ways(learned: Arrays, lessons: list[Arrays]) -> list[Widen]:
    """The backbone's features are cached here too, and go in as a dense or a sparse matrix."""
    network = twin.Twin(learned)
    for lesson in lessons:
        start, index = lesson["feature_start"], lesson["feature_index"]
        lesson["feature_value"] = lesson["feature_value"].float()
        lesson["dense"] = lesson["feature_shift"].repeat(len(start) - 1, 1)
        lesson["dense"][torch.repeat_interleave(start.diff()), index] += lesson["feature_value"]

    def dense(lesson: Arrays) -> object:
        return network.dense("wide", lesson["dense"])

    def sparse(lesson: Arrays) -> object:
        return network.dense("wide", lesson["feature_shift"]) + torch.nn.functional.embedding_bag(
            lesson["feature_index"],
            learned["wide.weights"],
            lesson["feature_start"][:-1],
            mode="sum",
            per_sample_weights=lesson["feature_value"],
        )

    return [dense, sparse]


def tuned_way(
    learned: Arrays, weights: Path, layout: object, groups: list[Arrays], count: int
) -> Widen:
    """Random maps, made on the device, stand in for the lesson's. There are always `count`, so that
    cuDNN can search for its fastest algorithms. Adds to Adam's groups."""
    network, device = twin.Twin(learned), learned["norm"].device
    backbone = twin.resnet_from_file(weights).train().to(device, memory_format=layout)
    groups.append({"params": backbone.parameters(), "lr": 4e-4})

    def widen(lesson: Arrays) -> object:
        maps = torch.rand(count, 3, 32, 32, device=device).to(memory_format=layout)
        rows = torch.arange(len(lesson["inputs"]), device=device) % count
        return network.wide_from_maps(backbone, maps).index_select(0, rows)

    return widen


def peer_epoch(arrays: Arrays, device: str = "cpu", tuned: Path | None = None) -> float:
    """On thaw's own batches, ready made and on the device, in the fastest of the ways. `tuned` has
    the weights of a backbone that learns too."""
    arrays = {name: x if name.endswith(KEPT_ON_CPU) else x.to(device) for name, x in arrays.items()}
    count = sum(name.endswith(".prior") for name in arrays)
    lessons = [twin.part(arrays, f"lessons.{at}") for at in range(count)]
    learned = {name: x.requires_grad_() for name, x in twin.part(arrays, "network").items()}
    groups: list[Arrays] = [{"params": learned.values()}]
    if tuned:
        maps = round(statistics.mean(len(lesson["inputs"]) for lesson in lessons))
        ways = [tuned_way(learned, tuned, layout, groups, maps) for layout in LAYOUTS]
    else:
        ways = frozen_ways(learned, lessons)
    network, adam = twin.Twin(learned), torch.optim.Adam(groups, lr=4e-3, fused=True)

    def epoch(widen: Widen, some: list[Arrays]) -> None:
        for lesson in some:
            adam.zero_grad()
            network.loss(lesson, widen(lesson), same_dropout=False).backward()
            adam.step()
        learned["output.bias"].tolist()  # waits for a GPU

    better = min(ways, key=lambda way: fastest([partial(epoch, way, lessons[:2])]))
    if device != "cpu":
        epoch(better, lessons[:WARMING_STEPS])
    return seconds(partial(epoch, better, lessons), 1)


def probe(job: str, data: str, *settings: str) -> tuple[Arrays, float]:
    with tempfile.TemporaryDirectory() as folder:
        program, out = THAW.parent / "csrnet_probe", Path(folder) / "out"
        arrays, printed = twin.run_probe(program, job, ratings_of(data), out, settings)
        return arrays, float(printed)


def gpu_races(weights: Path) -> Iterator[Race]:
    """Both multiply in full single precision."""
    torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = False
    torch.backends.cudnn.benchmark = True
    for state, tuned in (("frozen", None), ("fine-tuned", weights)):
        settings = f"backbone={weights}", f"fine_tune={'yes' if tuned else 'no'}"
        arrays, ours = probe("time-gpu-epoch", "ml-1m", *settings)
        theirs = peer_epoch(arrays, "cuda", tuned) if torch.cuda.is_available() else None
        yield Race(f"An epoch of MovieLens-1M on the GPU, {state}", ours, "the twin", theirs)


def weights_at_hand() -> Path:
    """A GPU's machine may have no network."""
    cached: Path = workshop.weights_path()
    if cached.is_file():
        return cached
    print("ResNet-50's ImageNet weights are not cached, so both sides start from random ones")
    made = THAW.parent / "untrained.safetensors"
    twin.save_untrained_resnet(made)
    return made


def main() -> None:
    torch.set_num_threads(CORES)
    if (THAW.parent / "CMakeCache.txt").is_file():  # otherwise gpu.sh has built it
        subprocess.run(["cmake", "--build", THAW.parent, "--target", "csrnet_probe"], check=True)
    chosen = sys.argv[1:] or ["forward", "step", "epoch"]
    weights = weights_at_hand() if chosen == ["gpu"] else workshop.fetch_weights(THAW)
    races = []
    for job, work, peer, time_peer in (
        ("forward", "ResNet-50 forward", "timm", peer_forward),
        ("forward", "ResNet-50 forward", "timm, bfloat16", peer_forward_in_bfloat16),
        ("step", f"ResNet-50 training steps of {STEP_MAPS}", "timm, fused Adam", peer_step),
    ):
        if job in chosen:
            ours = statistics.median(
                probe(f"time-{job}", "ml-100k", f"backbone={weights}")[1] for _ in range(REPEATS)
            )
            races.append(Race(f"{work}, {MAPS} maps", ours * MAPS, peer, time_peer(weights) * MAPS))
    if "epoch" in chosen:
        arrays, ours = probe("time-epoch", "ml-100k", f"backbone={weights}")
        races.append(Race("An epoch of MovieLens-100k", ours, "the twin", peer_epoch(arrays)))
    if "gpu" in chosen:
        races += gpu_races(weights)
    print_races(races)


if __name__ == "__main__":
    main()
