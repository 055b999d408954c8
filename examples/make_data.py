"""Writes the synthetic bookshop in examples/data. Nothing in it comes from real people or books.

Tastes are planted and follow the attributes: a reader's club and age decide which genres they
like, and older readers prefer older books. Readers mostly rate what they expect to like.
"""

import csv
import math
import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

SEED = 1
READERS = 240
FIRST_TIME = 1_700_000_000
DAY = 86_400

NOUNS = {
    "mystery": ["Alibi", "Witness", "Inquest", "Cipher"],
    "space": ["Orbit", "Airlock", "Nebula", "Starship"],
    "romance": ["Courtship", "Waltz", "Elopement", "Valentine"],
    "history": ["Dynasty", "Armada", "Treaty", "Siege"],
    "cooking": ["Pantry", "Skillet", "Supper", "Bakery"],
}
ADJECTIVES = ["Copper", "Drowsy", "Crooked", "Eleventh", "Borrowed"]
CLUBS = {
    "night owls": ["mystery", "space"],
    "hearth": ["romance", "cooking"],
    "archive": ["history", "mystery"],
    "stargazers": ["space", "history"],
}


@dataclass
class Book:
    id: str
    title: str
    genres: list[str]
    year: int
    price: float
    quality: float


@dataclass
class Reader:
    id: str
    age: int
    club: str
    taste: dict[str, float]
    generosity: float


def make_book(chance: random.Random, number: int, title: str, genre: str) -> Book:
    others = [other for other in NOUNS if other != genre]
    genres = [genre, chance.choice(others)] if chance.random() < 0.3 else [genre]
    year = chance.randint(1970, 2023)
    price = chance.randint(5, 29) + 0.99
    return Book(f"b{number}", title, genres, year, price, chance.gauss(0, 0.35))


def make_reader(chance: random.Random, number: int) -> Reader:
    age = chance.randint(16, 80)
    club = chance.choice(list(CLUBS))
    taste = {genre: chance.gauss(1 if genre in CLUBS[club] else -0.8, 0.4) for genre in NOUNS}
    taste["history"] += (age - 48) / 50
    taste["space"] -= (age - 48) / 50
    return Reader(f"u{number}", age, club, taste, chance.gauss(0, 0.3))


def appeal(reader: Reader, book: Book) -> float:
    genres = sum(reader.taste[genre] for genre in book.genres) / len(book.genres)
    return genres + book.quality + (reader.age - 48) * (1996 - book.year) / 2000


def rate(chance: random.Random, reader: Reader, book: Book, first_day: int) -> list[object]:
    stars = round(3.1 + reader.generosity + appeal(reader, book) + chance.gauss(0, 0.5))
    time = FIRST_TIME + first_day * DAY + chance.randrange(180 * DAY)
    return [reader.id, book.id, min(max(stars, 1), 5), time]


def choose_books(chance: random.Random, reader: Reader, books: list[Book]) -> list[Book]:
    """A sample without replacement, weighted towards the books that appeal."""
    order = sorted(books, key=lambda book: chance.expovariate(math.exp(appeal(reader, book) / 2)))
    return order[: chance.randint(10, 30)]


def write(name: str, header: str, rows: Iterable[Sequence[object]]) -> None:
    with (Path(__file__).parent / "data" / name).open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([header.split(","), *rows])


def write_books(name: str, books: list[Book]) -> None:
    rows = [[book.id, book.title, "|".join(book.genres), book.year, book.price] for book in books]
    write(name, "item,title,genres,year,price", rows)


def main() -> None:
    chance = random.Random(SEED)
    titles = [
        (f"The {adjective} {noun}", genre)
        for genre, nouns in NOUNS.items()
        for noun in nouns
        for adjective in ADJECTIVES
    ]
    chance.shuffle(titles)
    books = [make_book(chance, number, *title) for number, title in enumerate(titles, 1)]
    readers = [make_reader(chance, number) for number in range(1, READERS + 1)]
    new_book = Book("b101", "The Marmalade Comet", ["space"], 2024, 14.99, 0.5)

    header = "user,item,rating,timestamp"
    pairs = [(reader, book) for reader in readers for book in choose_books(chance, reader, books)]
    write("ratings.csv", header, [rate(chance, reader, book, 0) for reader, book in pairs])
    write("users.csv", "user,age,club", [[each.id, each.age, each.club] for each in readers])
    write_books("items.csv", books)
    write_books("new-item.csv", [new_book])
    first_readers = sorted(
        readers, key=lambda reader: chance.expovariate(math.exp(appeal(reader, new_book)))
    )
    first_ratings = [rate(chance, reader, new_book, 180) for reader in first_readers[:30]]
    write("new-item-ratings.csv", header, first_ratings)


if __name__ == "__main__":
    main()
