package telemetry

import (
	"errors"
	"log/slog"
	"strings"
	"testing"
)

func TestAWarningIsASentence(t *testing.T) {
	var out strings.Builder
	logger := slog.New(sentences{out: &out, threshold: slog.LevelWarn}).With("run_id", "1a13")
	logger.Info("unseen")
	logger.Warn("a file is late; run again", "item", "file:///in/a\x1b[2J\n.nc")
	logger.Error("skipping a bad item", "error", errors.New("b\r.nc: cut short"))
	want := "Warning: a file is late (item /in/a\\x1b[2J\\n.nc); run again.\n" +
		"Error: skipping a bad item.\n  b\\r.nc: cut short\n"
	if out.String() != want {
		t.Errorf("got %q, want %q", out.String(), want)
	}
}

func TestOnlyATerminalGetsShortIDs(t *testing.T) {
	const id = "netcdf-my_host-0123456789abcdef0123456789abcdef"
	const message = "run " + id + " is dead; use --run-id " + id
	if got := ForPeople(message, true); got != "run 01234567 is dead; use --run-id "+id {
		t.Errorf("a terminal got %q", got)
	}
	if got := ForPeople(message, false); got != message {
		t.Errorf("a pipe got %q", got)
	}
}

func TestEscapeLeavesOrdinaryText(t *testing.T) {
	if got := Escape("Zürich\\雨\u202e\xff\u009b"); got != `Zürich\雨\u202e\xff\u009b` {
		t.Errorf("got %s", got)
	}
}
