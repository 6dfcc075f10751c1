// Package zarr is the product that reads existing Zarr stores.
package zarr
