"""Real data to try things on."""

import subprocess
from pathlib import Path

from ._types import FilePath

COMMAND = Path(__file__).parent / "thaw"
WRONG_USAGE = 2


def tables_in(folder: Path) -> dict[str, Path]:
    paths = (path for suffix in ("dat", "csv") for path in sorted(folder.glob(f"*.{suffix}")))
    return {path.stem: path for path in paths if path.stem in ("ratings", "users", "items")}


def fetch(name: str, folder: FilePath | None = None) -> dict[str, Path]:
    """Downloads "ml-100k", "ml-1m" or "ml-latest-small" from GroupLens, and prints their terms.

    Gives the files as keywords: `train(**fetch("ml-100k"))`. The default folder has the data set's
    name. If it holds an earlier download, that is used.
    """
    folder = Path(name if folder is None else folder)
    if "ratings" not in tables_in(folder) or not (folder / "README.txt").exists():
        words = [str(COMMAND), "fetch", f"--output={folder}", "--", name]
        done = subprocess.run(words, capture_output=True, errors="replace", check=False)
        if done.returncode:
            error = ValueError if done.returncode == WRONG_USAGE else OSError
            raise error(done.stderr.partition("\n")[0].removeprefix("thaw: "))
        print(done.stdout.rpartition("\nthaw train")[0])
    return tables_in(folder)
