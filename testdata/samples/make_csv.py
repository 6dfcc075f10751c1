"""Write csv/, two months of made-up station readings: python make_csv.py

February's file is as a European spreadsheet saves it, with its columns in
another order and one more.
"""

from pathlib import Path

FOLDER = Path(__file__).parent / "csv"
STATIONS = (("0035", 8.55, 47.38), ("0412", 2.35, 48.86))


def readings(month: int) -> list[tuple[str, float, float, str, float]]:
    return [
        (station, lon, lat, f"2024-{month:02d}-{day:02d}T06:00:00Z", month + day / 4 - lon / 2)
        for day in range(1, 6)
        for station, lon, lat in STATIONS
    ]


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    january = ["station,lon,lat,time,temperature", ",degrees_east,degrees_north,UTC,degC"]
    january += [f"{station},{lon},{lat},{time},{value:.2f}" for station, lon, lat, time, value in readings(1)]
    (FOLDER / "stations_202401.csv").write_text("\n".join(january) + "\n")
    february = ["Station readings", "", "Time;Station;Lon;Lat;Temperature;Frost"]
    february += [f"{time};{station};{lon};{lat};{t:.2f};{t < 0}".replace(".", ",") for station, lon, lat, time, t in readings(2)]
    (FOLDER / "stations_202402.csv").write_text("\n".join(february) + "\n")
