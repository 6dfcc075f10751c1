// Package grib is the product that reads GRIB files.
package grib
