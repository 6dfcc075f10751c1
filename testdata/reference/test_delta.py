"""Delta tables as deltalake reads and edits them."""

import json
import random

import intake
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest
import xarray as xr
from deltalake import DeltaTable, QueryBuilder, write_deltalake

DELTA = ("--output-format", "delta")


def rows(table):
    names = [name for name in table.column_names if not name.startswith("by_")]
    return names, sorted(table.select(names).to_pylist(), key=repr)


def read(target, version=None):
    """The names and rows of a version, once both of deltalake's readers agree on them."""
    table = DeltaTable(target, version=version)
    through_sql = pa.table(QueryBuilder().register("t", table).execute("select * from t").read_all())
    got = table.to_pyarrow_table()
    assert rows(through_sql.cast(got.schema)) == rows(got)
    return rows(got)


def write_days(folder, days):
    folder.mkdir(exist_ok=True)
    for day in days:
        (folder / f"{day:03}.csv").write_text(f"time,n\n{pd.Timestamp('2024-01-01') + pd.Timedelta(days=day)},{day}\n")
    return folder


@pytest.mark.parametrize("seed, partition", [(1, "station,month"), (2, "")])
def test_every_version_equals_the_plain_output_of_the_same_history(firecube, tmp_path, seed, partition):
    draw, plain, delta, history = random.Random(seed), tmp_path / "plain", tmp_path / "the table", {}
    zone = "Z" if partition else ""
    for step in range(10):
        source = tmp_path / f"{draw.randrange(5)}.csv"
        values = [["", "NA"], ["1", "-2", ""], ["1.50", "3"], ["word", "007"]][step // 3]
        lines = [f"time,station,v,extra{step // 4}"] + [
            f"2024-0{draw.randint(1, 3)}-0{draw.randint(1, 9)}T06:00:00.{row:04}{zone},"
            f"{draw.choice(['a b', 'é%20', 'x/y', ''])},{draw.choice(values)},{step}"
            for row in range(6)
        ]
        source.write_text("\n".join(lines) + "\n")
        commands = [["ingest", "csv", "-i", source, "--force-reingest", f"--option=parquet_partition_by={partition}", "-t"]]
        if step % 4 == 3:
            commands.append(["parquet", "consolidate", "-p"])
        if step == 5:
            commands.append(["chunks", "delete-span", "--time-range", "2024-02:2024-02", "-y", "-p"])
        for command in commands:
            firecube(*command, plain)
            firecube(*command, delta, *(DELTA if step == 0 else ()))
            history[DeltaTable(delta).version()] = rows(pq.read_table(plain))
    assert list(history) == list(range(len(history)))
    for version, want in history.items():
        assert read(delta, version) == want, version

    # The statistics by which readers skip files must lose no row.
    dataset = DeltaTable(delta).to_pyarrow_dataset()
    whole = dataset.to_table()
    filters = [ds.field("station").is_null(), ds.field("station") == "é%20", ds.field("v") == "word", ds.field("extra2") > 0]
    for condition in filters + [ds.field("time") == time for time in whole["time"][:6]]:
        assert rows(dataset.to_table(filter=condition)) == rows(whole.filter(condition))
    if partition:
        assert len(list(dataset.get_fragments(ds.field("station") == "x/y"))) < len(dataset.files)

    firecube("versions", "rollback", "-p", delta, "--to", "2", "-y")
    assert read(delta) == history[2]
    firecube("parquet", "validate", "-p", delta)


def test_checkpoints_tags_and_expiry(firecube, tmp_path):
    days, target = write_days(tmp_path / "days", range(56)), tmp_path / "t"
    firecube.ingest("csv", days, target, *DELTA, pipeline_batch_size=1)
    firecube("versions", "tag", "-p", target, "paper", "--version", "52")
    firecube("parquet", "consolidate", "-p", target)
    expire = ("versions", "expire", "-p", target, "-f", "json", "--older-than")
    assert json.loads(firecube(*expire, "1d").stdout)["versions"] == []
    assert "nothing was done" in firecube(*expire, "0s", expect=2, input="").stderr
    planned = json.loads(firecube(*expire, "0s", "--dry-run").stdout)
    assert json.loads(firecube(*expire, "0s", "-y").stdout) == {**planned, "dry_run": False}
    listed = json.loads(firecube("versions", "list", "-p", target, "-f", "json").stdout)["versions"]
    assert [(version["id"], version["tags"]) for version in listed] == [("52", ["paper"]), ("56", [])]
    assert not (target / "_delta_log" / f"{49:020}.json").exists()
    assert len(list(target.glob("*.parquet"))) == 54
    assert [len(read(target, version)[1]) for version in (52, 56)] == [53, 56]

    firecube("versions", "rollback", "-p", target, "--to", "paper", "-y")
    firecube.ingest("csv", days, target, "--resume")
    assert read(target) == read(target, 56)


def test_another_writers_edits_stay_and_its_rows_are_refused(firecube, tmp_path):
    days, target = write_days(tmp_path / "days", range(2)), tmp_path / "t"
    firecube.ingest("csv", days, target, *DELTA)
    DeltaTable(target).alter.set_table_description("ours")
    DeltaTable(target).alter.set_column_metadata("n", {"comment": "a count"})
    DeltaTable(target).alter.set_table_properties({"delta.appendOnly": "true"})
    DeltaTable(target).create_checkpoint()
    firecube.ingest("csv", write_days(days, [2]), target, "--resume")
    assert "appendOnly" in firecube.ingest("csv", days, target, "--force-reingest", expect=1).stderr
    DeltaTable(target).alter.set_table_properties({"delta.appendOnly": "false"})
    (days / "wider.csv").write_text("time,n,more\n2024-02-01 00:00:00,0.5,1\n")
    firecube.ingest("csv", days, target, "--resume")
    table, ours = DeltaTable(target), read(target)
    assert (table.metadata().description, table.schema().fields[1].metadata) == ("ours", {"comment": "a count"})

    write_deltalake(target, table.to_pyarrow_table(), mode="append")
    theirs = DeltaTable(target).version()
    assert "parquet repair" in firecube.ingest("csv", days, target, "--resume", expect=1).stderr
    assert "another tool" in firecube("parquet", "validate", "-p", target, expect=1).stdout
    firecube("parquet", "repair", "-p", target)
    assert read(target) == ours
    assert len(read(target, theirs)[1]) == 8


def test_values_keep_their_meaning_or_are_refused(firecube, tmp_path):
    counts = {kind: ("obs", np.array([0, np.iinfo(kind).max - 2], kind)) for kind in ("u1", "u2", "u4")}
    places = {"lon": ("obs", [1.0, 2.0]), "lat": ("obs", [3.0, 4.0], {"units": "degrees_north"})}
    xr.Dataset(counts | places).to_netcdf(tmp_path / "a.nc")
    for kind in ("delta", "parquet"):
        firecube.ingest("netcdf", tmp_path / "a.nc", tmp_path / kind, "--output-format", kind, geometry="lon,lat")
    assert read(tmp_path / "delta") == rows(pq.read_table(tmp_path / "parquet"))

    for name, text in {"cannot hold": "at\n2024-01-01T00:00:00.123456789\n", "only in case": "t,T\n1,2\n"}.items():
        (tmp_path / "bad.csv").write_text(text)
        assert name in firecube.ingest("csv", tmp_path / "bad.csv", tmp_path / name, *DELTA, expect=1).stderr
        assert not (tmp_path / name / "_delta_log").exists()


def test_inspect_catalog_and_archive(firecube, tmp_path):
    source, target, copy = tmp_path / "a.csv", tmp_path / "t", tmp_path / "copy"
    source.write_text("time,n,empty\n2024-01-01,1,\n")
    firecube.ingest("csv", source, target, *DELTA)
    firecube.ingest("csv", source, target, "--force-reingest")
    report = json.loads(firecube("inspect", target, "-f", "json").stdout)
    assert (report["format"], report["rows"], report["sampled_rows"]) == ("delta", 1, 1)
    firecube("catalog", "intake", "-p", target, "-o", tmp_path / "catalog.yaml")
    assert rows(intake.from_yaml_file(str(tmp_path / "catalog.yaml"))["t"].read().to_pyarrow_table()) == read(target)
    firecube("archive", "create", "-s", target, "-a", tmp_path / "t.zip")
    firecube("archive", "restore", "-a", tmp_path / "t.zip", "-t", copy)
    firecube("versions", "rollback", "-p", copy, "--to", "0", "-y")
    assert [read(copy, version) for version in range(3)] == [read(target)] * 3
