"""Text files that are easy to misread, checked against pandas and NumPy."""

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

ICARTT = """\
20, 1001
Investigator
Lab
Instrument
Campaign
1, 1
2024, 01, 31, 2024, 02, 01
0.5
Time_Start, seconds
2
0.1, 1
-9999, -99999
NO, pptv
O3, ppbv
0
4
ULOD_FLAG: -7777
LLOD_FLAG: -8888
REVISION: R0
Time_Start, NO, O3
100, 15.5, 40
100.5, -9999, -99999.0
101, -8888, -7777
"""


def table_of(firecube, folder, text, **options):
    (folder / "a.txt").write_text(text)
    firecube.ingest("csv", folder / "a.txt", folder / "out.parquet", **options)
    return pq.read_table(folder / "out.parquet")


def test_what_an_icartt_header_declares_is_applied(firecube, tmp_path):
    table = table_of(firecube, tmp_path, ICARTT)
    assert table.to_pydict() == {"Time_Start": [100, 100.5, 101], "NO": [1.55, None, None], "O3": [40, None, None]}
    assert [field.metadata[b"units"] for field in table.schema] == [b"seconds", b"pptv", b"ppbv"]


def test_null_values_by_column(firecube, tmp_path):
    text = "#YY WDIR WSPD PRES\n#yr degT m/s hPa\n2022 999 99.0 9999.0\n2022 99 4.0 999.0\n"
    table = table_of(firecube, tmp_path, text, null_values={"WDIR": 999, "WSPD": [99], "PRES": 9999})
    assert table.to_pydict() == {"YY": [2022, 2022], "WDIR": [None, 99], "WSPD": [None, 4], "PRES": [None, 999]}


@pytest.mark.parametrize("zone", ["Europe/Berlin", "America/New_York", "Australia/Lord_Howe"])
def test_a_year_of_local_times_keeps_its_moments(firecube, tmp_path, zone):
    moments = pd.date_range("2023-01-01", "2024-01-01", freq="30min", tz="UTC")
    text = pd.DataFrame({"time": moments.tz_convert(zone).tz_localize(None), "kw": 1}).to_csv(index=False)
    assert (table_of(firecube, tmp_path, text, timezone=zone)["time"].to_pandas() == moments).all()


def test_a_real_file_with_notes_and_no_header(firecube, corpus, tmp_path):
    path = corpus / "awkward" / "brw21001.dat"
    assert np.array_equal(table_of(firecube, tmp_path, path.read_text()).to_pandas(), np.loadtxt(path, skiprows=2))
