// Package hdf5 is the product that reads HDF5 files that follow no NetCDF conventions.
package hdf5
