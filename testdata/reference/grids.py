"""Small files on many kinds of grid. A cell's value is its number, and each file comes with the place of every cell."""

from dataclasses import dataclass
from pathlib import Path

import eccodes
import h5py
import numpy as np
import pyproj
import rasterio
import xarray as xr

ROWS, COLUMNS = 5, 6
NUMBERS = np.arange(ROWS * COLUMNS, dtype="float32").reshape(ROWS, COLUMNS)
TIME = ("time", [0], {"units": "days since 2024-01-01"})
SPHERE = {"earth_radius": 6371229.0}
GRS80 = {"semi_major_axis": 6378137.0, "inverse_flattening": 298.257222101}
ORIGIN = {"latitude_of_projection_origin": 40.0, "longitude_of_projection_origin": 10.0}
CONE = {"latitude_of_projection_origin": 38.5, "longitude_of_central_meridian": -97.5, "false_easting": 900.0}
POLAR = {"latitude_of_projection_origin": -90.0, "straight_vertical_longitude_from_pole": 100.0}
SATELLITE = GRS80 | {"perspective_point_height": 35786023.0, "longitude_of_projection_origin": -75.0, "latitude_of_projection_origin": 0.0}
MAPPINGS = {
    "albers_conical_equal_area": GRS80 | CONE | {"standard_parallel": [29.5, 45.5]},
    "azimuthal_equidistant": SPHERE | ORIGIN,
    "geostationary": SATELLITE | {"sweep_angle_axis": "y"},
    "lambert_azimuthal_equal_area": GRS80 | ORIGIN | {"false_northing": 3210000.0},
    "lambert_conformal_conic": SPHERE | CONE | {"standard_parallel": 38.5},
    "lambert_conformal_conic 2": GRS80 | CONE | {"standard_parallel": [33.0, 45.0]},
    "lambert_cylindrical_equal_area": GRS80 | {"standard_parallel": 30.0, "longitude_of_central_meridian": 5.0},
    "mercator": SPHERE | {"standard_parallel": 20.0, "longitude_of_projection_origin": -160.0},
    "mercator 2": GRS80 | {"scale_factor_at_projection_origin": 0.98, "longitude_of_projection_origin": 110.0},
    "oblique_mercator": GRS80 | ORIGIN | {"azimuth_of_central_line": 30.0, "scale_factor_at_projection_origin": 0.99},
    "orthographic": SPHERE | ORIGIN,
    "polar_stereographic": GRS80 | POLAR | {"standard_parallel": -71.0},
    "polar_stereographic 2": GRS80 | POLAR | {"scale_factor_at_projection_origin": 0.994},
    "sinusoidal": SPHERE | {"longitude_of_projection_origin": 0.0},
    "stereographic": SPHERE | ORIGIN | {"scale_factor_at_projection_origin": 0.99},
    "transverse_mercator": GRS80 | CONE | {"scale_factor_at_central_meridian": 0.9996},
    "vertical_perspective": SPHERE | ORIGIN | {"perspective_point_height": 3e6},
}


@dataclass
class Source:
    product: str
    path: Path
    variable: str
    # The places of the cells, in the order of their numbers.
    lons: np.ndarray
    lats: np.ndarray


def places(system, xs, ys):
    lons, lats = pyproj.Transformer.from_crs(system, "EPSG:4326", always_xy=True).transform(*np.meshgrid(xs, ys))
    return lons.ravel(), lats.ravel()


def axes(first_x, first_y, step):
    return first_x + step * np.arange(COLUMNS), first_y - step * np.arange(ROWS)


def netcdf(folder, xs, ys, cells, mapping, names, units, encoding=None):
    coords = {dim: (dim, values, {"standard_name": name, "units": units}) for dim, values, name in zip("xy", (xs, ys), names, strict=True)}
    variables = {"v": (("time", "y", "x"), NUMBERS[None], {"grid_mapping": "crs"}), "crs": ((), 0, mapping)}
    xr.Dataset(variables, coords | {"time": TIME}).to_netcdf(folder / "a.nc", encoding=encoding)
    return Source("netcdf", folder / "a.nc", "v", *cells)


PROJECTED = ("projection_x_coordinate", "projection_y_coordinate")


def with_mapping(folder, name):
    mapping = MAPPINGS[name] | {"grid_mapping_name": name.split()[0]}
    xs, ys = axes(300_000.0, 900_000.0, 3000)
    return netcdf(folder, xs, ys, places(pyproj.CRS.from_cf(mapping), xs, ys), mapping, PROJECTED, "m")


def kilometres(folder):
    xs, ys = axes(4000.0, 3000.0, 2)
    return netcdf(folder, xs, ys, places(3035, xs * 1000, ys * 1000), {"crs_wkt": pyproj.CRS(3035).to_wkt()}, PROJECTED, "km")


def rotated_pole(folder):
    mapping = SPHERE | {"grid_mapping_name": "rotated_latitude_longitude", "north_pole_grid_longitude": 5.0}
    mapping |= {"grid_north_pole_latitude": 39.25, "grid_north_pole_longitude": -162.0}
    xs, ys = axes(-10.0, 8.0, 0.11)
    return netcdf(folder, xs, ys, places(pyproj.CRS.from_cf(mapping), xs, ys), mapping, ("grid_longitude", "grid_latitude"), "degrees")


def goes(folder, packed=True):
    mapping, step = SATELLITE | {"grid_mapping_name": "geostationary", "sweep_angle_axis": "x"}, 5.6e-5
    xs, ys = axes(-0.07, 0.1, step)
    packing = {"x": {"scale_factor": step, "add_offset": -0.07}, "y": {"scale_factor": -step, "add_offset": 0.1 + 9 * step}}
    encoding = {name: own | {"dtype": "int16", "_FillValue": -1} for name, own in packing.items() if packed}
    height = mapping["perspective_point_height"]
    return netcdf(folder, xs, ys, places(pyproj.CRS.from_cf(mapping), xs * height, ys * height), mapping, PROJECTED, "rad", encoding)


def plain(folder, product="netcdf", order=("lat", "lon")):
    lons, lats = axes(350.0, 60.0, -0.25)
    dataset = xr.Dataset({"v": (("time", "lat", "lon"), NUMBERS[None])}, {"time": TIME, "lat": lats, "lon": lons})
    dataset = dataset.transpose("time", *order)
    path = folder / ("a.nc" if product == "netcdf" else "a.zarr")
    dataset.to_netcdf(path) if product == "netcdf" else dataset.to_zarr(path, zarr_format=2)
    return Source(product, path, "v", *places(4326, lons, lats))


def wrf(folder):
    system = "+proj=lcc +lat_1=30 +lat_2=60 +lat_0=40 +lon_0=-98 +R=6370000"
    xs, ys = axes(500_000.0, 200_000.0, 9000)
    lons, lats = places(system, xs, ys[::-1])
    dims = ("Time", "south_north", "west_east")
    variables = {"T2": NUMBERS, "XLONG": lons, "XLAT": lats}
    dataset = xr.Dataset({name: (dims, values.reshape(1, ROWS, COLUMNS).astype("float32")) for name, values in variables.items()})
    dataset.attrs = {"MAP_PROJ": 1, "TRUELAT1": 30.0, "TRUELAT2": 60.0, "MOAD_CEN_LAT": 40.0, "STAND_LON": -98.0}
    (lon,), (lat,) = places(system, [xs.mean()], [ys.mean()])
    dataset.attrs |= {"CEN_LON": lon, "CEN_LAT": lat, "DX": 9000.0, "DY": 9000.0}
    dataset.attrs |= {"WEST-EAST_GRID_DIMENSION": COLUMNS + 1, "SOUTH-NORTH_GRID_DIMENSION": ROWS + 1}
    dataset.assign_coords(Time=("Time", *TIME[1:])).to_netcdf(folder / "a.nc")
    return Source("netcdf", folder / "a.nc", "T2", lons, lats)


def geotiff(folder, crs="EPSG:2193", corner=(1_750_000, 5_430_000), size=30):
    path, transform = folder / "a_20240101.tif", rasterio.Affine(size, 0, corner[0], 0, -size, corner[1])
    with rasterio.open(path, "w", "GTiff", COLUMNS, ROWS, 1, crs, transform, "float32") as file:
        file.write(NUMBERS, 1)
    return Source("geotiff", path, "band_data", *places(crs, *axes(corner[0] + size / 2, corner[1] - size / 2, size)))


def grib(folder, sample):
    message = eccodes.codes_grib_new_from_samples(sample)
    eccodes.codes_set(message, "bitsPerValue", 16)
    if "polar" in sample:  # its cells have no size
        eccodes.codes_set_key_vals(message, {"DxInMetres": 25000, "DyInMetres": 25000, "scanningMode": 64})
    eccodes.codes_set_values(message, np.arange(eccodes.codes_get(message, "numberOfDataPoints"), dtype=float))
    (folder / "a.grib").write_bytes(eccodes.codes_get_message(message))
    lons, lats = (eccodes.codes_get_array(message, key) for key in ("longitudes", "latitudes"))
    name = eccodes.codes_get(message, "cfVarName")
    return Source("grib", folder / "a.grib", "t_surface" if name == "t" else name, lons, lats)


def odim(folder):
    system = "+proj=laea +lat_0=55 +lon_0=10 +x_0=1950000 +y_0=-2100000 +units=m +ellps=WGS84"
    lons, lats = places(system, [0, 2000 * COLUMNS], [0, -2000 * ROWS])
    where = {"projdef": np.bytes_(system), "xscale": 2000.0, "yscale": 2000.0}
    for corner, lon, lat in zip(("UL", "UR", "LL", "LR"), lons, lats, strict=True):
        where |= {f"{corner}_lon": lon, f"{corner}_lat": lat}
    with h5py.File(folder / "a.h5", "w") as file:
        file.attrs["Conventions"] = np.bytes_("ODIM_H5/V2_2")
        file.create_group("where").attrs.update(where)
        file.create_group("what").attrs.update(object=np.bytes_("COMP"), date=np.bytes_("20240101"), time=np.bytes_("000000"))
        file["dataset1/data1/data"] = NUMBERS
        file.create_group("dataset1/data1/what").attrs["quantity"] = np.bytes_("DBZH")
    return Source("hdf5", folder / "a.h5", "DBZH", *places(system, *axes(1000.0, -1000.0, 2000)))


STRUCT_METADATA = """GROUP=GridStructure
    GROUP=GRID_1
        GridName="Tile"
        XDim={columns}
        YDim={rows}
        UpperLeftPointMtrs=({west:f},5000000.000000)
        LowerRightMtrs=({east:f},4995000.000000)
        Projection=HE5_GCTP_{projection}
        ProjParams=(6371007.181000,0,0,0,0,0,0,0,0,0,0,0,0)
        SphereCode=-1
        GridOrigin=HE5_HDFE_GD_UL
        GROUP=DataField
            OBJECT=DataField_1
                DataFieldName="v"
                DimList=("YDim","XDim")
            END_OBJECT=DataField_1
        END_GROUP=DataField
    END_GROUP=GRID_1
END_GROUP=GridStructure
END
"""


def eos_tile(folder, name="tile_20240101.h5", west=1_000_000, projection="SNSOID"):
    text = STRUCT_METADATA.format(columns=COLUMNS, rows=ROWS, west=west, east=west + 1000 * COLUMNS, projection=projection)
    with h5py.File(folder / name, "w") as file:
        file["HDFEOS INFORMATION/StructMetadata.0"] = np.bytes_(text)
        file["HDFEOS/GRIDS/Tile/Data Fields/v"] = NUMBERS
    cells = places("+proj=sinu +R=6371007.181", *axes(west + 500.0, 4_999_500.0, 1000))
    return Source("hdf5", folder / name, "HDFEOS/GRIDS/Tile/Data Fields/v", *cells)
