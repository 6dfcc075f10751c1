// Package sentinel3frp is the product that reads Sentinel-3 SLSTR fire detections.
package sentinel3frp
