"""Checks that Spark reads default tables with the values that pyarrow reads: spark.py FIRECUBE

It is not part of CI, since it needs Java. Run it in a network namespace of its own:

    micromamba create -p ./spark -c conda-forge pyspark=4.0 openjdk=17
    unshare -n sh -c 'ip link set lo up; micromamba run -p ./spark python testdata/readers/spark.py ./firecube'
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import SparkSession

SAMPLES = Path(__file__).resolve().parents[1] / "samples"


def write_measurements(path):
    """Writes a column for each encoding and type that a CSV file can give."""
    rng, rows = np.random.default_rng(1), 20_000
    times = pd.date_range("2024-01-01", periods=rows, freq="1min")
    columns = {
        "time": times,
        "utc": times.tz_localize("UTC"),
        "day": times.date,
        "lon": rng.uniform(-180, 180, rows),
        "lat": rng.uniform(-90, 90, rows).round(5),
        "measured": np.where(rng.random(rows) < 0.1, np.nan, rng.normal(size=rows)),
        "count": rng.integers(-(10**6), 10**6, rows),
        "label": rng.choice(["a", "b"], rows),
        "unique": [f"row {i}" for i in range(rows)],
        "truth": rng.random(rows) < 0.5,
        "empty": None,
    }
    pd.DataFrame(columns).to_csv(path, index=False)


def compare(spark, table):
    want, got = pq.read_table(table), spark.read.parquet(str(table)).toArrow()
    assert got.num_rows == want.num_rows > 0
    for name in want.column_names:
        if pa.types.is_null(want[name].type):
            assert got[name].null_count == want.num_rows, name
        else:
            assert got[name].cast(want[name].type).to_pylist() == want[name].to_pylist(), name


def main(firecube, folder):
    write_measurements(folder / "measurements.csv")
    cases = {
        "measurements": ["csv", "-i", folder / "measurements.csv"],
        "points": ["csv", "-i", folder / "measurements.csv", "--option=geometry=lon,lat"],
        "netcdf": ["netcdf", "-i", SAMPLES / "netcdf", "--option=row_dims=time,lat,lon"],
        "grib": ["grib", "-i", SAMPLES / "grib" / "edition1.grib", "--option=row_dims=time,latitude,longitude"],
        "geotiff": ["geotiff", "-i", SAMPLES / "geotiff" / "scene_20240131.tif"],
    }
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    builder = SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false")
    spark = builder.config("spark.sql.session.timeZone", "UTC").getOrCreate()
    for name, arguments in cases.items():
        command = [firecube, "ingest", *arguments, "-t", folder / name, "--output-format=parquet"]
        subprocess.run(command, check=True, capture_output=True)
        compare(spark, folder / name)
        print(f"Spark {spark.version} reads {name}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1], Path(scratch))
