"""The model file: readable from NumPy, and refused when it is not whole."""

import ctypes
import json
import math
import random
import struct

import numpy as np
import pytest
from workshop import Workshop, settings, two_camps


@pytest.fixture
def shop(thaw, tmp_path):
    made = Workshop(thaw, tmp_path, "ibcf")
    made.train(two_camps())
    return made


def refusal(shop, content):
    damaged = shop.folder / "damaged.thaw"
    damaged.write_bytes(content)
    return shop.thaw("recommend", damaged, "--all", status=1).stderr


def test_it_has_the_safetensors_layout(shop):
    content = shop.path.read_bytes()
    size = int.from_bytes(content[:8], "little")
    header, body = json.loads(content[8 : 8 + size]), content[8 + size :]
    assert header.pop("__metadata__")["format"] == "thaw"
    spans = sorted(section["data_offsets"] for section in header.values())
    assert [first for first, _ in spans] == [0] + [end for _, end in spans[:-1]]
    assert spans[-1][1] == len(body)
    first, end = header["data.events.value"]["data_offsets"]
    assert sorted(np.frombuffer(body[first:end], "<f8")) == sorted(row[2] for row in two_camps())


def test_any_changed_byte_is_refused(shop):
    content, draw = shop.path.read_bytes(), random.Random(4)
    for at in draw.sample(range(len(content)), 60):
        changed = content[:at] + bytes([content[at] ^ 0x55]) + content[at + 1 :]
        assert "damaged.thaw" in refusal(shop, changed)


def test_a_short_or_long_file_is_refused(shop):
    content = shop.path.read_bytes()
    for length in (100, len(content) // 2, len(content) - 1):
        assert "truncated" in refusal(shop, content[:length])
    assert "damaged" in refusal(shop, content + b"x")
    assert "not a thaw model" in refusal(shop, b"")
    assert "not a thaw model" in refusal(shop, b"user,item,rating\n1,2,3\n")


def test_a_later_format_is_refused(shop):
    later = shop.path.read_bytes().replace(b'"format_version":"1"', b'"format_version":"9"')
    assert "format version 9" in refusal(shop, later)


@pytest.fixture(scope="module")
def large(thaw, tmp_path_factory):
    """Past the size from which checks wait, with weighted events so that the matrix is stored."""
    made = Workshop(thaw, tmp_path_factory.mktemp("large"), "ials")
    rows = [
        (f"u{user}", f"i{(user * 7 + step * step) % 997}", ("view", "cart")[step % 2], step)
        for user in range(22000)
        for step in range(50)
    ]
    options = settings("factors=32", "sweeps=1")
    made.train(rows, *options, header=["user", "item", "event", "timestamp"])
    return made


def sections_of(content):
    size = int.from_bytes(content[:8], "little")
    header = json.loads(content[8 : 8 + size])
    del header["__metadata__"]
    return {name: [8 + size + at for at in part["data_offsets"]] for name, part in header.items()}


@pytest.mark.parametrize(
    "section", ["data.events.index", "data.events.time", "data.matrix.value", "ials.user.factors"]
)
def test_a_large_file_is_checked_where_it_is_read(large, section):
    content = bytearray(large.path.read_bytes())
    spans = sections_of(content)
    ids = content[slice(*spans["data.user.ids.bytes"])].decode().split("\0")
    first, last = ids[0], ids[-2]
    content[spans[section][1] - 2] ^= 1
    damaged = large.folder / "damaged.thaw"
    damaged.write_bytes(content)
    expected = large.ask("recommend", "--user", first)
    assert large.thaw.rows("recommend", damaged, "--user", first) == expected
    for command, *options in [
        ("recommend", "--user", last),
        ("recommend", "--all", "--threads", 4),
        ("recommend", "--user", first, "--history", large.write([(last, "i1")])),
        ("predict", large.write([(last, "i1")])),
        ("similar", "--user", first),
        ("audience", "--item", "i1"),
        ("info",),
    ]:
        message = large.thaw(command, damaged, *options, status=1).stderr
        assert "damaged.thaw" in message
        assert f"'{section}' fails its checksum" in message


def xxh3(content, seed=0):
    function = ctypes.CDLL("libxxhash.so.0").XXH3_64bits_withSeed
    function.restype = ctypes.c_uint64
    return function(bytes(content), ctypes.c_size_t(len(content)), ctypes.c_uint64(seed))


def forge(path, section, start):
    """A copy of the model in which the section starts otherwise, behind a sound checksum."""
    content = bytearray(path.read_bytes())
    first, end = sections_of(content)[section]
    content[first : first + len(start)] = start
    key = f'"{section}":"'.encode()
    at = content.index(key) + len(key)
    content[at : at + 16] = b"%016x" % xxh3(content[first:end][: 2**20], xxh3(section.encode()))
    forged = path.with_name("forged.thaw")
    forged.write_bytes(content)
    return forged


@pytest.mark.parametrize("section", ["data.events.index", "data.matrix.index"])
def test_a_large_files_indices_are_checked_behind_a_sound_checksum(large, section):
    forged = forge(large.path, section, (10**6).to_bytes(4, "little"))
    assert f"'{section}' is not valid" in large.thaw("recommend", forged, "--all", status=1).stderr


@pytest.fixture(scope="module")
def rough_auto(thaw, tmp_path_factory):
    """The file of an `auto` with enough items for its lists to be made in two steps."""
    rows = [(f"u{at % 40}", f"i{at * at % 997}") for at in range(1000)]
    shop = Workshop(thaw, tmp_path_factory.mktemp("rough"), "auto")
    return shop.train(rows, "--set", "rehearsals=1")


def without(path, prefix):
    """A copy of the model that lacks some sections."""
    content = path.read_bytes()
    header = json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])
    body = b""
    for name, (first, end) in sorted(sections_of(content).items(), key=lambda part: part[1]):
        if name.startswith(prefix):
            del header[name]
        else:
            header[name]["data_offsets"] = [len(body), len(body) + end - first]
            body += content[first:end]
    text = json.dumps(header).encode()
    text += b" " * (-(len(text) + 8) % 64)
    lacking = path.with_name("lacking.thaw")
    lacking.write_bytes(len(text).to_bytes(8, "little") + text + body)
    return lacking


def test_auto_reads_its_coarse_factors_and_can_do_without(thaw, rough_auto):
    expected = thaw.rows("recommend", rough_auto, "--all")
    assert thaw.rows("recommend", without(rough_auto, "auto.coarse."), "--all") == expected
    first, end = sections_of(rough_auto.read_bytes())["auto.coarse.scales"]
    forged = forge(rough_auto, "auto.coarse.scales", struct.pack("<f", 1e3) * ((end - first) // 4))
    assert thaw.rows("recommend", forged, "--all") != expected


def test_autos_lists_repeat_nothing_whatever_numbers_the_file_holds(thaw, rough_auto):
    path = rough_auto
    spans = sections_of(path.read_bytes())
    for part in ("lists", "rough", "ials.moments", "ease.scales", "coarse.scales"):
        section = f"auto.{part}"
        first, end = spans[section]
        for number in (math.nan, 3e38, -3e38):
            forged = forge(path, section, struct.pack("<f", number) * ((end - first) // 4))
            listed = thaw.rows("recommend", forged, "--all")
            assert len({(row["user"], row["item"]) for row in listed}) == len(listed) == 400
            assert all(math.isfinite(float(row["score"])) for row in listed)


@pytest.mark.parametrize(
    ("rated", "chosen", "section"),
    [
        (True, [], "lanes.cells"),
        (True, ["compare=ratings"], "tables.cells"),
        (True, ["missing=zero"], "reach"),
        (True, ["measure=pearson", "missing=zero"], "postings.value"),
        (True, ["measure=affinity"], "index"),
        (False, [], "postings.index"),
    ],
)
def test_ubcfs_stored_index_answers_as_a_new_one(thaw, tmp_path, rated, chosen, section):
    path = Workshop(thaw, tmp_path, "ubcf").train(two_camps(rated), *settings("k=9", *chosen))
    assert f"ubcf.{section}" in sections_of(path.read_bytes())
    stored, built = (
        thaw.rows("recommend", model, "--all", "--explain")
        for model in (path, without(path, "ubcf."))
    )
    assert stored == built


def test_ubcf_keeps_its_ceilings_and_survives_forged_ones(thaw, tmp_path):
    draw = random.Random(2)
    rows = [
        (user, item, draw.randint(1, 5))
        for user in range(200)
        for item in draw.sample(range(400), 300 if user < 5 else 6)
    ]
    path = Workshop(thaw, tmp_path, "ubcf").train(rows, *settings("k=3", "missing=zero"))
    expected = thaw.rows("recommend", without(path, "ubcf."), "--all")
    assert thaw.rows("recommend", path, "--all") == expected
    for section in ("entries", "places", "totals"):
        first, end = sections_of(path.read_bytes())[f"ubcf.ceilings.{section}"]
        for content in (draw.randbytes(end - first), bytes(end - first)):
            forged = forge(path, f"ubcf.ceilings.{section}", content)
            assert len(thaw.rows("recommend", forged, "--all")) == len(expected)


@pytest.mark.parametrize(
    ("section", "start", "chosen"),
    [
        ("position", [3, 3], []),
        ("start", [0, 0, 31, 0], []),
        ("index", [30], []),
        ("index", [7, 7], []),
        ("postings.index", [80], []),
        ("lanes.cells", [-1], []),
        ("tables.cells", [10**6], ["compare=ratings"]),
    ],
)
def test_ubcfs_index_is_checked_behind_a_sound_checksum(thaw, tmp_path, section, start, chosen):
    path = Workshop(thaw, tmp_path, "ubcf").train(two_camps(), *settings(*chosen))
    forged = forge(path, f"ubcf.{section}", struct.pack(f"<{len(start)}i", *start))
    assert f"'ubcf.{section}' is not valid" in thaw("recommend", forged, "--all", status=1).stderr


def test_a_large_ubcf_checks_everyones_ratings_but_only_the_askers_times(thaw, tmp_path):
    rows = [
        (user, (user * 7 + step * step) % 997, 1 + (user + step) % 5, step)
        for user in range(20000)
        for step in range(50)
    ]
    path = Workshop(thaw, tmp_path, "ubcf").train(rows)
    content = path.read_bytes()
    spans = sections_of(content)
    asked = ["--user", content[slice(*spans["data.user.ids.bytes"])].decode().split("\0")[0]]

    def damaged(section):
        at = spans[section][1] - 2
        copy = path.with_name("damaged.thaw")
        copy.write_bytes(content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :])
        return copy

    expected = thaw.rows("recommend", path, *asked)
    assert thaw.rows("recommend", damaged("data.events.time"), *asked) == expected
    for section in ("data.events.index", "data.events.value"):
        message = thaw("recommend", damaged(section), *asked, status=1).stderr
        assert f"'{section}' fails its checksum" in message
