"""A made-up island ferry company, from May to October 2025."""

from collections.abc import Iterator, Sequence
from datetime import date, datetime, time, timedelta
from random import Random

Row = tuple[object, ...]

SCHEMA = """
CREATE TABLE ports (
    port_id INTEGER PRIMARY KEY, name TEXT NOT NULL, island TEXT, berths INTEGER NOT NULL,
    has_ramp TEXT NOT NULL
);
CREATE TABLE vessels (
    vessel_id INTEGER PRIMARY KEY, name TEXT NOT NULL, built INTEGER NOT NULL, propulsion TEXT NOT NULL,
    passenger_capacity INTEGER NOT NULL, car_capacity INTEGER, home_port_id INTEGER REFERENCES ports,
    retired_on TEXT
);
CREATE TABLE routes (
    route_id INTEGER PRIMARY KEY, code TEXT NOT NULL UNIQUE, from_port_id INTEGER NOT NULL REFERENCES ports,
    to_port_id INTEGER NOT NULL REFERENCES ports, distance_nm REAL NOT NULL, minutes INTEGER NOT NULL
);
CREATE TABLE fares (
    route_id INTEGER NOT NULL REFERENCES routes, category TEXT NOT NULL, valid_from TEXT NOT NULL,
    price_pence INTEGER NOT NULL, PRIMARY KEY (route_id, category, valid_from)
);
CREATE TABLE weather (day TEXT PRIMARY KEY, wind_knots INTEGER NOT NULL, visibility_m INTEGER);
CREATE TABLE sailings (
    sailing_id INTEGER PRIMARY KEY, route_id INTEGER NOT NULL REFERENCES routes,
    vessel_id INTEGER NOT NULL REFERENCES vessels, departs_at TEXT NOT NULL, status TEXT NOT NULL,
    delay_minutes INTEGER, passengers INTEGER, cars INTEGER
);
CREATE TABLE repairs (
    repair_id INTEGER PRIMARY KEY, vessel_id INTEGER NOT NULL REFERENCES vessels, component TEXT NOT NULL,
    opened_on TEXT NOT NULL, closed_on TEXT, cost_pounds INTEGER
);
"""

PORTS = [
    (1, "Marram Quay", None, 4, "Y"),
    (2, "Saltgate", None, 2, "yes"),
    (3, "Tern Haven", "Great Orra", 3, "Y"),
    (4, "Kelp Slip", "Great Orra", 1, "Y"),
    (5, "Whin Pier", "Little Orra", 1, "N"),
    (6, "Selkie Bay", "Vessay", 2, "yes"),
    (7, "North Light", "Vessay", 1, "no"),
    (8, "Cairn Landing", "Hallow Skerry", 1, "N"),
    (9, "Old Herring Dock", "Great Orra", 2, "N"),
]
VESSELS = [
    (1, "Orra Venture", 2004, "diesel", 420, 64, 1, None),
    (2, "Spring Tide", 2019, "hybrid", 350, 52, 1, None),
    (3, "Vessay Star", 1996, "diesel", 280, 38, 6, None),
    (4, "Slack Water", 2023, "electric", 150, 18, 2, None),
    (5, "Sea Pink", 2011, "diesel", 90, None, 3, None),
    (6, "Spindrift", 2021, "electric", 70, None, 6, None),
    (7, "Harbour Lantern", 1988, "diesel", 110, None, 3, None),
    (8, "Morning Haar", 1979, "diesel", 240, 30, None, "2023-10-31"),
]
ROUTES = [
    (1, "MQ-TH", 1, 3, 14.2, 65),
    (2, "TH-MQ", 3, 1, 14.2, 70),
    (3, "SG-KS", 2, 4, 4.6, 25),
    (4, "MQ-SB", 1, 6, 27.5, 130),
    (5, "SB-TH", 6, 3, 16.1, 80),
    (6, "TH-WP", 3, 5, 3.1, 20),
    (7, "SB-NL", 6, 7, 6.8, 35),
    (8, "TH-CL", 3, 8, 11.4, 60),
]
VESSELS_BY_ROUTE = {1: [1, 2], 2: [1, 2], 3: [4], 4: [1, 2, 3], 5: [3], 6: [5, 6, 7], 7: [5, 6], 8: [5, 7]}
DAYS = [date(2025, 5, 1) + timedelta(days=offset) for offset in range(184)]


def fares() -> Iterator[Row]:
    for route_id, _, _, _, distance, _ in ROUTES:
        shares = {"adult": 1.0, "child": 0.5} | ({"car": 3.4} if route_id <= 5 else {})
        for category, share in shares.items():
            price = (220 + 31 * distance) * share
            yield route_id, category, "2024-04-01", int(round(price, -1))
            if route_id != 6:
                yield route_id, category, "2025-04-01", int(round(price * (1.03 + route_id % 5 / 50), -1))


def sailings(random: Random, wind: dict[date, int]) -> Iterator[Row]:
    for day in DAYS:
        demand = (0.62 if day.month in (7, 8) else 0.4) + (0.15 if day.weekday() >= 5 else 0)
        for route_id in sorted(random.sample(sorted(VESSELS_BY_ROUTE), 6)):
            vessel_id = random.choice(VESSELS_BY_ROUTE[route_id])
            _, _, _, _, seats, car_spaces, _, _ = VESSELS[vessel_id - 1]
            departure = datetime.combine(day, time(random.randint(7, 19), random.choice([0, 15, 30, 45])))
            planned = (route_id, vessel_id, str(departure))
            if wind[day] + random.randint(0, 8) > (41 if car_spaces else 33):
                yield *planned, "CW", None, None, None
            elif random.random() < 0.02:
                yield *planned, "CT", None, None, None
            else:
                load = min(1.0, max(0.05, random.gauss(demand, 0.17)))
                delay = max(0, round(random.gauss(wind[day] / 3, 9)))
                passengers = round(seats * load) if random.random() > 0.04 else None  # nobody counted
                cars = round(car_spaces * min(1.0, load * random.uniform(0.8, 1.4))) if car_spaces else None
                yield *planned, "S", delay, passengers, cars


def repairs(random: Random) -> Iterator[Row]:
    for _ in range(46):
        vessel_id = random.choice([1, 1, 2, 3, 3, 3, 5, 6, 7, 7])
        component = random.choice(["engine", "Engine", "hull", "radar", "steering", "galley"])
        opened = date(2024, 1, 8) + timedelta(days=random.randrange(630))
        if opened.year == 2025 and random.random() < 0.25:
            yield vessel_id, component, str(opened), None, None
        else:
            closed = opened + timedelta(days=random.randint(1, 30))
            yield vessel_id, component, str(opened), str(closed), random.randrange(400, 24000, 50)


def numbered(rows: Iterator[Row]) -> list[Row]:
    return [(number, *row) for number, row in enumerate(rows, start=1)]


def tables(random: Random) -> dict[str, Sequence[Row]]:
    wind = {day: round(random.gammavariate(4, 5.5 if day.month >= 9 else 3.6)) for day in DAYS}
    visibilities = [None, 300, 800, 4000, 8000, 10000, 10000, 10000, 10000]
    return {
        "ports": PORTS,
        "vessels": VESSELS,
        "routes": ROUTES,
        "fares": list(fares()),
        "weather": [(str(day), wind[day], random.choice(visibilities)) for day in DAYS],
        "sailings": numbered(sailings(random, wind)),
        "repairs": numbered(repairs(random)),
    }
