"""CSRNet's second stage against timm's ResNet-50 and a twin in PyTorch."""

import pytest
from workshop import Workshop, command_path, two_camps

torch = pytest.importorskip("torch", reason="no PyTorch: see docs/building.md")
pytest.importorskip("timm", reason="no timm: see docs/building.md")

import twin  # noqa: E402

SMALL = ("folds=2", "units=48", "hidden=16", "history=6", "batch=24", "rate=0.01")


@pytest.fixture
def probe(thaw, tmp_path):
    def run(job, *settings, rated=True):
        ratings = Workshop(thaw, tmp_path, "csrnet").write(two_camps(rated, users=30))
        program = command_path().parent / "csrnet_probe"
        return twin.run_probe(program, job, ratings, tmp_path / "out", [*SMALL, *settings])[0]

    return run


def relative_error(ours, theirs):
    assert theirs.norm() > 0
    return float((ours - theirs).norm() / theirs.norm())


@pytest.mark.parametrize("weights", ["random", "imagenet"])
def test_features_match_timm(probe, request, weights):
    path = request.getfixturevalue("imagenet_weights") if weights == "imagenet" else None
    arrays = probe("features", f"backbone={path or weights}")
    backbone = (
        twin.resnet_from_file(path) if path else twin.resnet_from(twin.part(arrays, "backbone"))
    )
    with torch.no_grad():
        expected = backbone.eval()(arrays["maps"].reshape(-1, 3, 32, 32))
    for ours, theirs in [
        *zip(arrays["features"], expected, strict=True),
        (arrays["lone"], expected[0]),
    ]:
        assert (ours - theirs).abs().max() <= 1e-4 * theirs.abs().max()
        assert theirs.max() > 0.1


def take_second_step(arrays, fine_tunes=False, **options):
    """Checks the loss, and returns the twin and its backbone with their gradients."""
    arrays = {name: x.double() if x.is_floating_point() else x for name, x in arrays.items()}
    lesson = twin.part(arrays, "lesson")
    learned = twin.part(arrays, "second.values.network")
    network = twin.Twin({name: x.requires_grad_() for name, x in learned.items()}, **options)
    backbone = wide = None
    if "norm" in learned:
        backbone = twin.resnet_from(twin.part(arrays, "second.values.backbone")).double()
        backbone.train(fine_tunes).requires_grad_(fine_tunes)
        wide = network.wide_from_maps(backbone, lesson["maps"])
    loss = network.loss(lesson, wide)
    loss.backward()
    assert float(arrays["second.loss"]) == pytest.approx(loss.item(), rel=1e-5)
    return network, backbone


@pytest.mark.parametrize(
    ("settings", "options", "rated"),
    [
        (["backbone=random"], {}, True),
        (["backbone=random", "l2=0.016", "l1=0.06"], {"l2": 0.016, "l1": 0.06}, True),
        (["backbone=none", "hidden=32"], {}, False),
        (["backbone=none", "bigru=no", "attention=no"], {}, True),
    ],
    ids=["default", "regularised", "implicit", "ablated"],
)
def test_loss_and_gradients_match_the_twin(probe, settings, options, rated):
    arrays = probe("steps", *settings, rated=rated)
    network, _ = take_second_step(arrays, **options)
    for name, gradient in twin.part(arrays, "second.gradients.network").items():
        if name == "norm":  # frozen with the backbone
            assert not gradient.any()
        else:
            assert relative_error(gradient, network.learned[name].grad) < 1e-4, name


def test_fine_tuning_matches_the_twin(probe):
    arrays = probe("steps", "backbone=random", "fine_tune=yes")
    network, backbone = take_second_step(arrays, fine_tunes=True)
    for name, gradient in twin.part(arrays, "second.gradients.network").items():
        assert relative_error(gradient, network.learned[name].grad) < 1e-3, name
    gradients = twin.part(arrays, "second.gradients.backbone")
    assert len(gradients) == 2 * 53
    for name, gradient in gradients.items():
        layer = backbone.get_submodule(name)
        if isinstance(layer, torch.nn.Conv2d):
            expected = twin.as_thaw(name, layer.weight.grad, len(gradient)).reshape(gradient.shape)
        else:
            gradient, expected = gradient[:2], torch.stack([layer.weight.grad, layer.bias.grad])
            running = torch.stack([layer.running_mean, layer.running_var])
            assert relative_error(arrays[f"last.values.backbone.{name}"][2:], running) < 1e-4, name
        # A few of the millions of ReLUs are within rounding of zero, and open in only one of us.
        assert relative_error(gradient, expected) < 2e-2, name


def test_adam_matches_pytorch(probe):
    arrays = probe("steps", "backbone=none")
    values = twin.part(arrays, "first.values.network")
    adam = torch.optim.Adam(values.values(), lr=0.01)
    for step in ("first", "second"):
        for name, value in values.items():
            value.grad = arrays[f"{step}.gradients.network.{name}"]
        adam.step()
    for name, value in values.items():
        assert (arrays[f"last.values.network.{name}"] - value).abs().max() < 1e-6, name
