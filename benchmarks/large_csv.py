"""Time and memory for reading a generated CSV file and aggregating all its rows.

    python -m benchmarks.large_csv FOLDER [--megabytes 100 1000]

Each size is measured in a process of its own, and its file is deleted afterwards.
"""

import argparse
import random
import resource
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path

from headway.reading.data.columns import describe
from headway.reading.data.files import tables_in_file
from headway.reading.data.query.workers import end_idle
from headway.reading.data.sql import query

BLOCK_ROWS = 27_000
REGIONS = ["North", "South", "East", "West"]
SQL = "SELECT strftime(day, '%Y-%m') AS month, sum(amount) FROM sales GROUP BY month ORDER BY 2 DESC"


def write_sales(path: Path, megabytes: float) -> dict[str, Decimal]:
    """Write a block of random rows under ever new ids, and return the true sum for each month."""
    chance = random.Random(0)
    block: list[str] = []
    cents: Counter[str] = Counter()
    for _ in range(BLOCK_ROWS):
        day = date(2024, 1, 1) + timedelta(days=chance.randrange(730))
        amount = chance.randrange(500_000)
        cents[f"{day:%Y-%m}"] += amount
        product = f"Product {chance.randrange(5_000)}"
        block.append(f'{day},{chance.choice(REGIONS)},{product},{chance.randrange(40)},"{amount / 100:,.2f}"')
    blocks = 0
    with path.open("w", encoding="utf-8") as file:
        file.write("id,day,region,product,units,amount\n")
        while file.tell() < megabytes * 1e6:
            file.write("".join(f"{n},{row}\n" for n, row in enumerate(block, blocks * BLOCK_ROWS)))
            blocks += 1
    return {month: Decimal(total * blocks) / 100 for month, total in cents.items()}


def measure(path: Path, truth: dict[str, Decimal]) -> str:
    start = time.process_time()
    [table] = tables_in_file(path)
    describe(table)
    read = time.process_time()
    selection = query(SQL, {table.name: table}.get, seconds=600)
    end_idle()  # the query's process is only accounted for once it has ended
    own, child = (resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    queried = time.process_time() + child.ru_utime + child.ru_stime
    right = {month: Decimal(total) for month, total in selection.rows} == truth
    peak = (own.ru_maxrss + child.ru_maxrss) * (1 if sys.platform == "darwin" else 1024)
    return (
        f"{path.stat().st_size / 1e6:,.1f} MB, {table.row_count:,} rows: read and described in "
        f"{read - start:.2f} s of CPU, aggregated in {queried - read:.2f} s, "
        f"peak memory {peak / 1e6:.0f} MB, sums {'exact' if right else 'WRONG'}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where to put the generated files")
    parser.add_argument("--megabytes", type=float, nargs="+", default=[1, 100, 1000])
    options = parser.parse_args()
    for megabytes in options.megabytes:
        with tempfile.TemporaryDirectory(dir=options.folder) as folder, ProcessPoolExecutor(1) as process:
            path = Path(folder, "sales.csv")
            print(process.submit(measure, path, write_sales(path, megabytes)).result(), flush=True)


if __name__ == "__main__":
    main()
