"""A small clean table, and a way to see what thaw read from a file."""

import json
from pathlib import Path

import numpy as np

HEADER = ("user", "item", "rating", "timestamp")
ROWS = [
    ("u1", "señor1", "4.5", "1706659200"),
    ("u1", "i2", "3", "1706745600"),
    ("u2", "i2", "0", "1709337600"),
    ("u3", "i3", "2.5", "1709337600"),
    ("u3", "i2", "1", "1709337600"),
]


def table(rows=ROWS, header=HEADER, separator=",", end="\n"):
    return "".join(separator.join(row) + end for row in ([header] if header else []) + list(rows))


def write(content, name="data"):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


class Reader:
    """Trains the plainest model, whose file holds all that was read."""

    def __init__(self, thaw):
        self.thaw = thaw

    def model(self, content, *options, status=0):
        words = ["train", write(content), "--model", "popular", "-o", "read.thaw", *options]
        self.said = self.thaw(*words, status=status).stderr
        return None if status else Path("read.thaw").read_bytes()

    def refusal(self, content, *options):
        self.model(content, *options, status=1)
        return self.said

    def array(self, name, kind):
        content = Path("read.thaw").read_bytes()
        size = int.from_bytes(content[:8], "little")
        first, end = json.loads(content[8 : 8 + size])[name]["data_offsets"]
        return np.frombuffer(content[8 + size :][first:end], kind)

    def items(self, content, *options):
        self.model(content, *options)
        return set(self.array("data.item.ids.bytes", "u1").tobytes().decode().split("\0")[:-1])

    def described(self, attributes, *options, status=0):
        return self.model(table(), "--items", write(attributes, "more"), *options, status=status)

    def features(self, attributes, *options):
        self.described(attributes, *options)
        return [
            self.array(f"data.item.features.{part}", "u1").tobytes() for part in ("index", "value")
        ]
