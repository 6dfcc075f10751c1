// Package telemetry is how a run is seen from outside: logs, metrics, traces and
// a progress bar. Nothing in it may fail or stall a run, or let a secret out.
package telemetry

import (
	"cmp"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"

	"github.com/firecube/firecube/ingestor/host"
)

// NewLogger returns the logger that FIRECUBE_LOG_FORMAT and FIRECUBE_LOG_LEVEL ask
// for. By default a person at a terminal gets warnings as sentences, and anything else JSON.
func NewLogger(out io.Writer, terminal bool) (*slog.Logger, error) {
	format, level := "json", "INFO"
	if terminal {
		format, level = "plain", "WARN"
	}
	if enabled("FIRECUBE_DEBUG") {
		level = "DEBUG"
	}
	level = strings.ToUpper(cmp.Or(os.Getenv("FIRECUBE_LOG_LEVEL"), level))
	var threshold slog.Level
	if err := threshold.UnmarshalText([]byte(cmp.Or(pythonLevels[level], level))); err != nil {
		return nil, fmt.Errorf("FIRECUBE_LOG_LEVEL=%s: want DEBUG, INFO, WARNING or ERROR", level)
	}
	switch format = cmp.Or(os.Getenv("FIRECUBE_LOG_FORMAT"), format); strings.ToLower(format) {
	case "plain":
		if terminal && threshold > slog.LevelInfo {
			return slog.New(sentences{out: out, threshold: threshold}), nil
		}
		options := &slog.HandlerOptions{Level: threshold, ReplaceAttr: maskAttr}
		return slog.New(slog.NewTextHandler(out, options)), nil
	case "json":
		hostname, _ := os.Hostname()
		handler := slog.NewJSONHandler(out, &slog.HandlerOptions{Level: threshold, ReplaceAttr: pythonAttr})
		return slog.New(handler).With("hostname", hostname, "process", os.Getpid()), nil
	}
	return nil, fmt.Errorf("FIRECUBE_LOG_FORMAT=%s: want json or plain", format)
}

var pythonLevels = map[string]string{"WARNING": "WARN", "CRITICAL": "ERROR"}

// pythonAttr uses the names that Python Firecube's log queries expect.
func pythonAttr(groups []string, attr slog.Attr) slog.Attr {
	switch {
	case len(groups) > 0:
	case attr.Key == slog.TimeKey:
		attr.Key = "asctime"
	case attr.Key == slog.MessageKey:
		attr.Key = "message"
	case attr.Key == slog.LevelKey && attr.Value.String() == slog.LevelWarn.String():
		attr.Value = slog.StringValue("WARNING")
	}
	return maskAttr(groups, attr)
}

func maskAttr(_ []string, attr slog.Attr) slog.Attr {
	if kind := attr.Value.Kind(); kind == slog.KindString || kind == slog.KindAny {
		text := attr.Value.String()
		if masked := Mask(text); masked != text {
			attr.Value = slog.StringValue(masked)
		}
	}
	return attr
}

func enabled(variable string) bool {
	on, _ := host.ParseBool(os.Getenv(variable))
	return on
}
