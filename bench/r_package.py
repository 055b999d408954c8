"""The R package beside the command, energy's bcdcor and recommenderlab's UBCF.

It must be installed for the Rscript that RSCRIPT names. Arguments choose among PARTS.
"""

import os
import shutil
import subprocess
import sys

from common import ROOT, THAW, print_machine, print_table, ratings_of

PARTS = ["ials", "ibcf", "auto", "energy", "recommenderlab"]


def races(program: str, part: str) -> list[list[str]]:
    words = [program, ROOT / "bench" / "r_package.R", THAW, ratings_of("ml-1m"), part]
    rows = []
    for line in subprocess.check_output([str(word) for word in words], text=True).splitlines():
        name, ours, theirs = line.split("\t")
        figures = float(ours), float(theirs), float(theirs) / float(ours)
        rows.append([name, *(f"{float(f'{figure:.3g}'):g}" for figure in figures)])
    return rows


def main() -> None:
    program = shutil.which(os.environ.get("RSCRIPT", "Rscript"))
    if not program or subprocess.call([program, "-e", "library(thawrec)"]):
        print("Skipped: the R package is not installed.")
        return
    print_machine()
    rows = [row for part in sys.argv[1:] or PARTS for row in races(program, part)]
    print_table(["Work", "thawrec (s)", "Other (s)", "Other / thawrec"], rows)


if __name__ == "__main__":
    main()
