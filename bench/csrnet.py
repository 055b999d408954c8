"""CSRNet's second stage beside PyTorch: ResNet-50 forward, a training step, and an epoch.

It needs torch, timm and safetensors, and fetches ResNet-50's weights if they are not cached.
"""

import importlib
import importlib.util
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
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
LAYOUTS = (torch.contiguous_format, torch.channels_last)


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


def peer_epoch(arrays: dict[str, Any]) -> float:
    """On thaw's own batches, ready made. The backbone's features are cached here too, and go in as
    a dense or a sparse matrix, whichever is faster."""
    count = sum(name.endswith(".prior") for name in arrays)
    lessons = [twin.part(arrays, f"lessons.{at}") for at in range(count)]
    learned = {name: x.requires_grad_() for name, x in twin.part(arrays, "network").items()}
    network, adam = twin.Twin(learned), torch.optim.Adam(learned.values(), lr=4e-3, fused=True)
    for lesson in lessons:
        start, index = lesson["feature_start"], lesson["feature_index"]
        lesson["feature_value"] = lesson["feature_value"].float()
        lesson["dense"] = lesson["feature_shift"].repeat(len(start) - 1, 1)
        lesson["dense"][torch.repeat_interleave(start.diff()), index] += lesson["feature_value"]

    def dense(lesson: dict[str, Any]) -> object:
        return network.dense("wide", lesson["dense"])

    def sparse(lesson: dict[str, Any]) -> object:
        return network.dense("wide", lesson["feature_shift"]) + torch.nn.functional.embedding_bag(
            lesson["feature_index"],
            learned["wide.weights"],
            lesson["feature_start"][:-1],
            mode="sum",
            per_sample_weights=lesson["feature_value"],
        )

    def epoch(widen: Callable[[dict[str, Any]], object], some: list[dict[str, Any]]) -> None:
        for lesson in some:
            adam.zero_grad()
            network.loss(lesson, widen(lesson), same_dropout=False).backward()
            adam.step()

    better = min((dense, sparse), key=lambda way: fastest([partial(epoch, way, lessons[:2])]))
    return seconds(partial(epoch, better, lessons), 1)


def main() -> None:
    torch.set_num_threads(CORES)
    subprocess.run(["cmake", "--build", THAW.parent, "--target", "csrnet_probe"], check=True)
    weights = workshop.fetch_weights(THAW)
    chosen = sys.argv[1:] or ["forward", "step", "epoch"]
    races = []
    with tempfile.TemporaryDirectory() as folder:

        def probe(job: str) -> tuple[dict[str, Any], float]:
            program, out = THAW.parent / "csrnet_probe", Path(folder) / "out"
            ratings = ratings_of("ml-100k")
            arrays, printed = twin.run_probe(program, job, ratings, out, [f"backbone={weights}"])
            return arrays, float(printed)

        for job, work, peer, time_peer in (
            ("forward", "ResNet-50 forward", "timm", peer_forward),
            ("forward", "ResNet-50 forward", "timm, bfloat16", peer_forward_in_bfloat16),
            ("step", f"ResNet-50 training steps of {STEP_MAPS}", "timm, fused Adam", peer_step),
        ):
            if job in chosen:
                ours = statistics.median(probe(f"time-{job}")[1] for _ in range(REPEATS))
                races.append(
                    Race(f"{work}, {MAPS} maps", ours * MAPS, peer, time_peer(weights) * MAPS)
                )
        if "epoch" in chosen:
            arrays, ours = probe("time-epoch")
            races.append(Race("An epoch of MovieLens-100k", ours, "the twin", peer_epoch(arrays)))
    print_races(races)


if __name__ == "__main__":
    main()
