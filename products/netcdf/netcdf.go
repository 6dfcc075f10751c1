// Package netcdf is the product that reads NetCDF-3 and NetCDF-4 files.
package netcdf
