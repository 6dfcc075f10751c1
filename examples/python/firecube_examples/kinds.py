"""A small plugin of each kind but the product."""

import re
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from firecube_sdk import Batch, Context, Event, Item, Result, option


@dataclass
class Anomaly:
    """Adds a variable's difference from a reference"""

    variable: str = option(help="The variable to compare.")
    reference: str = option("reference", help="The recipe's side input that holds the reference.")

    def transform(self, ctx: Context, data: dict[str, Any]) -> dict[str, Any]:
        normal = data.pop(self.reference)[self.variable].squeeze(drop=True)
        return {name: dataset.assign(anomaly=dataset[self.variable] - normal) for name, dataset in data.items()}


@dataclass
class Sqlite:
    """Writes rows to the table `rows` of a SQLite database"""

    path: Path = option(help="The database.")

    def write(self, ctx: Context, batch: Batch, read: Callable[[Item], Any]) -> Result:
        count = 0
        with closing(sqlite3.connect(self.path)) as database:
            for item in batch.items:
                rows = read(item).to_pandas().assign(item=item.uri)
                rows.head(0).to_sql("rows", database, if_exists="append", index=False)
                database.execute("delete from rows where item = ?", [item.uri])  # a batch may be sent again
                rows.to_sql("rows", database, if_exists="append", index=False)
                count += len(rows)
        return Result(str(self.path), count)


class Say:
    """Logs each stage of a run"""

    def notify(self, ctx: Context, event: Event) -> None:
        ctx.logger.info("%s with %d items", event.stage, len(event.items))


@dataclass
class PauseFile:
    """Stops a run while a file exists"""

    path: Path = option(help="The file.")

    def hook(self, ctx: Context, event: Event) -> Sequence[Item]:
        if event.stage == "before_batch" and self.path.exists():
            raise RuntimeError(f"paused by {self.path}")
        return event.items


class DayInName:
    """The date, as YYYYMMDD, in an item's name"""

    def mark(self, ctx: Context, item: Item) -> str:
        day = re.search(r"\d{8}", item.name)
        if not day:
            raise ValueError("its name has no date")
        return day[0]


@dataclass
class SqliteMarks:
    """Keeps the marks of many products in one SQLite database"""

    path: Path = option(help="The database.")

    def start(self, ctx: Context) -> None:
        self.database = sqlite3.connect(self.path, isolation_level=None)
        self.database.execute("create table if not exists marks (target text primary key, mark text)")

    def load_mark(self, ctx: Context) -> str:
        row = self.database.execute("select mark from marks where target = ?", [ctx.storage.uri]).fetchone()
        return str(row[0]) if row else ""

    def save_mark(self, ctx: Context, mark: str) -> None:
        self.database.execute("replace into marks values (?, ?)", [ctx.storage.uri, mark])

    def close(self) -> None:
        self.database.close()
