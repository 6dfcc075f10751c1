package ingestor

import (
	"context"
	"log/slog"
)

// Context is a plugin's read-only view of a run. It is safe for concurrent use.
type Context interface {
	context.Context
	// Options returns a copy of the run's options, as the user gave them.
	Options() map[string]any
	Run() RunInfo
	Storage() StorageInfo
	// Open gives random access to an item or a member of one, local or remote.
	Open(item Item) (File, error)
	// Materialize returns a local path of the item, valid until its batch ends.
	Materialize(item Item) (string, error)
	Telemetry() Telemetry
	Logger() *slog.Logger
}

// RunInfo describes the current run.
type RunInfo struct {
	ID string `json:"run_id"`
	// Plugin is the product's registered name.
	Plugin string `json:"plugin"`
	// Product is the logical name of the output.
	Product string `json:"product"`
	Resume  bool   `json:"resume"`
	Force   bool   `json:"force"`
	DryRun  bool   `json:"dry_run"`
	// Workers is how many calls into the plugin may run at once.
	Workers int `json:"workers"`
	// MemoryLimit is the option memory_limit in bytes. A plugin in a process of its own is given 0.
	MemoryLimit int64 `json:"-"`
}

// StorageInfo describes where the output goes.
type StorageInfo struct {
	URI string `json:"uri"`
	// Type is the driver: local, s3, gs or azblob.
	Type      string `json:"type"`
	Format    string `json:"format"`
	WriteMode string `json:"write_mode"`
}

// Telemetry takes a plugin's own measurements; the engine exports them.
type Telemetry interface {
	// Count adds to a counter.
	Count(name string, delta float64)
	// Gauge sets a gauge.
	Gauge(name string, value float64)
	// Span starts a trace span, which lasts until end is called.
	Span(name string) (end func())
}
