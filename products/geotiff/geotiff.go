// Package geotiff is the product that reads GeoTIFF files.
package geotiff
