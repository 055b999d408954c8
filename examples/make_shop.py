"""Writes a synthetic shop's event log: make_shop.py FOLDER [CUSTOMERS [SEED]].

Products are listed every day and then fade. Each customer has a few favourite categories, a brand
and a budget, and every few weeks takes up a new category. A view may lead to a cart and a purchase.
"""

import csv
import math
import random
import sys
from dataclasses import astuple, dataclass
from datetime import datetime, timedelta, timezone
from pathlib import Path

START = datetime(2024, 1, 1, tzinfo=timezone.utc)
DAYS = 120
CATEGORIES = 12
BRANDS = 20


@dataclass
class Product:
    item: str
    category: int
    brand: int
    price: float
    day: int
    quality: float


def make_products(draw: random.Random, count: int) -> list[Product]:
    brand_quality = [draw.gauss(0, 0.6) for _ in range(BRANDS)]
    products = []
    for number in range(count):
        brand = draw.randrange(BRANDS)
        price = round(math.exp(draw.gauss(3.3, 0.8)), 2)
        quality = math.exp(brand_quality[brand] + draw.gauss(0, 0.6))
        day = draw.randrange(-30, DAYS)
        products.append(
            Product(f"p{number}", draw.randrange(CATEGORIES), brand, price, day, quality)
        )
    return products


def visits(draw: random.Random, user: str, products: list[Product]) -> list[tuple[str, ...]]:
    favourites = draw.sample(range(CATEGORIES), 2)
    brand, budget = draw.randrange(BRANDS), draw.gauss(3.3, 0.7)

    def fit(product: Product) -> float:
        distance = math.log(product.price) - budget
        return (4 if product.brand == brand else 1) * math.exp(-(distance**2))

    events: list[tuple[str, ...]] = []
    days = sorted(draw.uniform(0, DAYS) for _ in range(1 + int(draw.expovariate(1 / 5))))
    phases = [draw.randrange(CATEGORIES) for _ in range(DAYS // 20 + 2)]
    shift = draw.uniform(0, 20)
    for day in days:
        category = draw.choice([*favourites, *[phases[int((day + shift) / 20)]] * 2])
        listed = [p for p in products if p.category == category and p.day <= day]
        weights = [p.quality * fit(p) * (0.1 + math.exp((p.day - day) / 10)) for p in listed]
        for step, product in enumerate(draw.choices(listed, weights, k=3) if listed else []):
            when = (START + timedelta(days=day, minutes=step)).isoformat(timespec="seconds")
            for kind in ("view", "cart", "purchase"):
                events.append((user, product.item, kind, when))
                if draw.random() > 0.2 + 0.4 * min(fit(product), 1):
                    break
    return events


def write_shop(folder: Path, customers: int = 3000, seed: int = 0) -> None:
    draw = random.Random(seed)
    products = make_products(draw, customers // 3)
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "items.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["item", "category", "brand", "price", "listed"])
        for item, category, brand, price, day, _ in map(astuple, products):
            listed = (START + timedelta(days=day)).date()
            writer.writerow([item, f"category{category}", f"brand{brand}", price, listed])
    with (folder / "events.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["user", "item", "event", "timestamp"])
        for number in range(customers):
            writer.writerows(visits(draw, f"c{number}", products))


if __name__ == "__main__":
    write_shop(Path(sys.argv[1]), *map(int, sys.argv[2:]))
