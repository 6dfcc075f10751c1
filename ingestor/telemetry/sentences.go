package telemetry

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// sentences is the log handler for a person at a terminal.
type sentences struct {
	out       io.Writer
	threshold slog.Level
	attrs     []slog.Attr
}

func (s sentences) Enabled(_ context.Context, level slog.Level) bool { return level >= s.threshold }

func (s sentences) WithAttrs(attrs []slog.Attr) slog.Handler {
	s.attrs = slices.Concat(s.attrs, attrs)
	return s
}

func (s sentences) WithGroup(string) slog.Handler { return s }

// Handle writes the message, with the details in brackets after the fact and the cause on a line of its own.
func (s sentences) Handle(_ context.Context, record slog.Record) error {
	var details, causes []string
	for _, attr := range slices.AppendSeq(slices.Clone(s.attrs), record.Attrs) {
		value := strings.TrimPrefix(attr.Value.Resolve().String(), "file://")
		switch attr.Key {
		case "run", "run_id", "batch_id", "trace_id", "span_id", "plugin", "product": // These only serve to search logs.
		case "error", "reason", "cause":
			causes = append(causes, "\n  "+strings.ReplaceAll(value, "\n", "\n  "))
		default:
			details = append(details, strings.ReplaceAll(attr.Key, "_", " ")+" "+Escape(Mask(value)))
		}
	}
	text, advice, isAdvised := strings.Cut(record.Message, "; ")
	if len(details) > 0 {
		text += " (" + strings.Join(details, ", ") + ")"
	}
	if isAdvised {
		text += "; " + advice
	}
	if strings.TrimRight(text, ".?!") == text {
		text += "."
	}
	label := "Warning: "
	if record.Level >= slog.LevelError {
		label = "Error: "
	}
	_, err := fmt.Fprintln(s.out, ForPeople(label+text+strings.Join(causes, ""), true))
	return err
}

// runID matches the words "run PLUGIN-HOST-DIGITS", as chunkmanager.NewRunID makes them.
var runID = regexp.MustCompile(`\brun [\w-]+-([0-9a-f]{8})[0-9a-f]{24}\b`)

// ForPeople makes a message safe to show: it has no secret, and no control character but its line breaks.
// For a terminal, a run goes by the first digits of its id.
func ForPeople(message string, terminal bool) string {
	message = Mask(message)
	if terminal {
		message = runID.ReplaceAllString(message, "run $1")
	}
	lines := strings.Split(message, "\n")
	for i, line := range lines {
		lines[i] = Escape(strings.ReplaceAll(line, "\t", "    ")) // Tabs indent the lines of a stack trace.
	}
	return strings.Join(lines, "\n")
}

// Escape spells out what a terminal would act on or could not show, as in \x1b.
func Escape(text string) string {
	var escaped strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		character := text[:size]
		isInvalid := r == utf8.RuneError && size == 1
		if isInvalid || unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			character = strings.Trim(strconv.Quote(character), `"`)
		}
		escaped.WriteString(character)
		text = text[size:]
	}
	return escaped.String()
}
