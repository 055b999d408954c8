"""Times `thaw evaluate` beside recommenderlab's `evaluate`: Jester5k, 5 folds, 10 ratings given."""

import csv
import subprocess

from common import THAW, Race, command_seconds, print_races, r_numbers, ratings_of

PROTOCOL = ["--split", "given", "--given", "10", "--folds", "5", "--liked", "5", "--every-user"]
# recommenderlab's method, with the 30 neighbours that evaluate.R asks of it.
SAME_MODEL = ["--model", "ubcf:preset=paper,measure=pearson", "--no-baselines"]
WORK = {
    "Its method, lists": [*SAME_MODEL, "--task", "lists"],
    "Its method, lists and ratings": SAME_MODEL,
    "Default ubcf with Pearson, lists": [
        *["--model", "ubcf:measure=pearson", "--no-baselines"],
        *["--task", "lists"],
    ],
    "The same with ratings and three baselines": ["--model", "ubcf:measure=pearson"],
}


def precision(command: list[str]) -> float:
    output = subprocess.check_output([THAW, *command, "--quiet"], text=True)
    rows = csv.DictReader(output.splitlines())
    return next(float(row["value"]) for row in rows if row["metric"] == "precision@10")


def main() -> None:
    ratings = ratings_of("jester5k")
    theirs = r_numbers("evaluate.R", ratings)
    commands = {work: ["evaluate", str(ratings), *PROTOCOL, *own] for work, own in WORK.items()}
    print_races(
        Race(work, command_seconds(*command), "recommenderlab", theirs[0] if theirs else None)
        for work, command in commands.items()
    )
    print("\nPrecision at 10, each on its own folds:")
    for work, command in commands.items():
        print(f"  {precision(command):.3f}  {work}")
    if theirs:
        print(f"  {theirs[1]:.3f}  recommenderlab")


if __name__ == "__main__":
    main()
