"""Fine-tuning csrnet's backbone. It is among the command's tests so that the sanitizers see it."""

from workshop import Workshop, settings, two_camps

TUNED = settings("fine_tune=yes", "sweeps=10", "batch=8", "epoch_size=8", "history=3")


def test_a_fine_tuned_backbone_resumes_and_is_stored(thaw, tmp_path):
    shop, rows = Workshop(thaw, tmp_path, "csrnet"), two_camps(users=6)
    unbroken = shop.train(rows, *TUNED, *settings("epochs=2")).read_bytes()
    assert len(unbroken) > 7e7
    for epochs in (1, 2):
        shop.train(rows, *TUNED, *settings(f"epochs={epochs}", f"checkpoint={tmp_path / 'run'}"))
    assert shop.path.read_bytes() == unbroken
    assert len(shop.items("--liked", "i0=5")) == 10
