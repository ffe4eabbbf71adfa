"""A made-up seed library: members borrow packets in spring and bring back seed after the harvest."""

from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from random import Random

Row = tuple[object, ...]

SCHEMA = """
CREATE TABLE branches (branch_id INTEGER PRIMARY KEY, name TEXT NOT NULL, cold_store INTEGER NOT NULL);
CREATE TABLE crops (
    crop_id INTEGER PRIMARY KEY, name TEXT NOT NULL, family TEXT NOT NULL, pollination TEXT NOT NULL,
    viable_years INTEGER NOT NULL
);
CREATE TABLE varieties (
    variety_id INTEGER PRIMARY KEY, crop_id INTEGER NOT NULL REFERENCES crops, name TEXT NOT NULL,
    days_to_harvest INTEGER, introduced INTEGER, parent_id INTEGER REFERENCES varieties
);
CREATE TABLE members (
    member_no INTEGER PRIMARY KEY, branch_id INTEGER NOT NULL REFERENCES branches, joined_on TEXT NOT NULL,
    plot TEXT
);
CREATE TABLE lots (
    lot_id INTEGER PRIMARY KEY, variety_id INTEGER NOT NULL REFERENCES varieties,
    branch_id INTEGER NOT NULL REFERENCES branches, donor_no INTEGER REFERENCES members,
    harvest_year INTEGER NOT NULL, grams INTEGER NOT NULL
);
CREATE TABLE germination_tests (
    test_id INTEGER PRIMARY KEY, lot_id INTEGER NOT NULL REFERENCES lots, tested_on TEXT NOT NULL,
    sown INTEGER NOT NULL, sprouted INTEGER NOT NULL
);
CREATE TABLE loans (
    loan_id INTEGER PRIMARY KEY, lot_id INTEGER NOT NULL REFERENCES lots,
    member_no INTEGER NOT NULL REFERENCES members, borrowed_on TEXT NOT NULL, packets INTEGER NOT NULL,
    returned_on TEXT, returned_grams INTEGER
);
"""

BRANCHES = [(1, "Corn Exchange", 1), (2, "Mill Lane", 0), (3, "Orchard Hall", 1), (4, "Canal Side", 0)]
CROPS = [
    (1, "tomato", "Solanaceae", "S", 5),
    (2, "pepper", "Solanaceae", "S", 3),
    (3, "pea", "Fabaceae", "S", 3),
    (4, "runner bean", "Fabaceae", "I", 3),
    (5, "kale", "Brassicaceae", "I", 4),
    (6, "radish", "Brassicaceae", "I", 5),
    (7, "squash", "Cucurbitaceae", "I", 6),
    (8, "beetroot", "Amaranthaceae", "W", 4),
    (9, "parsnip", "Apiaceae", "I", 1),
]
VARIETIES = [
    (1, 1, "Amber Lantern", 78, 1921, None),
    (2, 1, "Early Lantern", 64, 1974, 1),
    (3, 1, "Windowsill Lantern", 58, 2009, 2),
    (4, 1, "Striped Wick", 61, 2018, 3),
    (5, 1, "Black Kettle", 85, None, None),
    (6, 1, "Lantern Plum", 80, 1950, 1),
    (7, 2, "Slow Ember", 96, 1938, None),
    (8, 2, "Pocket Ember", 74, 1999, 7),
    (9, 3, "Tall Steeple", 75, 1887, None),
    (10, 3, "Purple Thimble", None, 1950, None),
    (11, 3, "First Frost", 59, 1983, 9),
    (12, 4, "Scarlet Ladder", 82, 1904, None),
    (13, 4, "White Ladder", 88, 1962, 12),
    (14, 5, "First Frost", 66, None, None),
    (15, 5, "Ragged Sail", 70, 1931, None),
    (16, 6, "Pink Button", 26, 1991, None),
    (17, 6, "Winter Coal", 55, 1895, None),
    (18, 7, "Blue Doorstop", 112, 1946, None),
    (19, 7, "Butter Bell", None, 2004, None),
    (20, 8, "Red Inkwell", 57, 1968, None),
    (21, 8, "Golden Inkwell", 62, 2013, 20),
    (22, 9, "Long Candle", 124, 1912, None),
    (23, 9, "Half Candle", 105, 1987, 22),
]
OUT_OF_STOCK = {6, 19, 23}
PLOTS = ["garden", "garden", "garden", "allotment", "allotment", "Allotment", "allotment ", "balcony", None]


def day_in(random: Random, year: int, month: int, within_days: int) -> date:
    return date(year, month, 1) + timedelta(days=random.randrange(within_days))


def germination_tests(random: Random, harvests: dict[int, int]) -> Iterator[Row]:
    for lot_id, harvest_year in harvests.items():
        vigour = random.uniform(0.7, 1.0)
        for year in range(harvest_year + 1, 2026):
            if random.random() < 0.55:
                sown = random.choice([10, 20, 25, 50])
                sprouted = sum(random.random() < vigour for _ in range(sown))
                yield lot_id, str(day_in(random, year, 1, 45)), sown, sprouted
            vigour *= 0.9


def loans(random: Random, harvests: dict[int, int], joined: dict[int, date]) -> Iterator[Row]:
    keenness = {member_no: random.choice([0, 1, 1, 2, 2, 3, 6]) for member_no in joined}
    for year, count in [(2023, 170), (2024, 230), (2025, 290)]:
        lot_ids = [lot_id for lot_id, harvest_year in harvests.items() if harvest_year < year]
        for borrowed in sorted(day_in(random, year, 2, 110) for _ in range(count)):
            weights = [keenness[member_no] if since <= borrowed else 0 for member_no, since in joined.items()]
            [member_no] = random.choices(list(joined), weights)
            loan = (random.choice(lot_ids), member_no, str(borrowed), random.choice([1, 1, 1, 2, 2, 3]))
            if random.random() < 0.45:
                yield *loan, None, None
            else:
                grams = random.randint(2, 60) if random.random() > 0.12 else None  # nobody weighed it
                yield *loan, str(day_in(random, year, 8, 110)), grams


def numbered(rows: Iterator[Row]) -> list[Row]:
    return [(number, *row) for number, row in enumerate(rows, start=1)]


def tables(random: Random) -> dict[str, Sequence[Row]]:
    joined = dict(enumerate(sorted(day_in(random, 2019, 1, 2300) for _ in range(120)), start=1001))
    harvests = dict(enumerate(sorted(random.randint(2019, 2024) for _ in range(90)), start=1))
    stocked = [variety[0] for variety in VARIETIES if variety[0] not in OUT_OF_STOCK]
    members: list[Row] = [
        (member_no, random.choice([1, 1, 1, 2, 2, 3, 3, 4]), str(since), random.choice(PLOTS))
        for member_no, since in joined.items()
    ]
    lots: list[Row] = []
    for lot_id, year in harvests.items():
        donors = [member_no for member_no, since in joined.items() if since.year <= year]
        donor_no = random.choice(donors) if random.random() < 0.7 else None  # else it was bought
        grams = random.randint(5, 400)
        lots.append((lot_id, random.choice(stocked), random.randint(1, 4), donor_no, year, grams))
    return {
        "branches": BRANCHES,
        "crops": CROPS,
        "varieties": VARIETIES,
        "members": members,
        "lots": lots,
        "germination_tests": numbered(germination_tests(random, harvests)),
        "loans": numbered(loans(random, harvests, joined)),
    }
