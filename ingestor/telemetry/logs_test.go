package telemetry

import (
	"errors"
	"strings"
	"testing"
)

func TestLogsHideSecretsAndSpareAPersonTheIDs(t *testing.T) {
	t.Setenv("FIRECUBE_LOG_FORMAT", "")
	t.Setenv("FIRECUBE_LOG_LEVEL", "")
	t.Setenv("FIRECUBE_DEBUG", "")
	AddSecrets(`pass"word`)
	for _, terminal := range []bool{false, true} {
		var out strings.Builder
		logger, err := NewLogger(&out, terminal)
		if err != nil {
			t.Fatal(err)
		}
		logger.With("trace_id", "1a13").Warn("refused", "error", errors.New(`wrong pass"word`))
		if line := out.String(); !strings.Contains(line, "wrong ***") || strings.Contains(line, "1a13") == terminal {
			t.Errorf("terminal %v: %s", terminal, line)
		}
	}
}

func TestSecretsAreFoundWithinSettings(t *testing.T) {
	AddSetting("dsn", "postgres://me:hunter22@db/x", false)
	AddSetting("headers", map[string]any{"X-Api-Key": "abcd1", "Accept": "text/csv"}, false)
	AddSetting("headers", `{"Authorization": "Bearer abcd2"}`, false)
	AddSetting("keys", []any{"abcd3\n"}, true)
	const want = "*** *** text/csv *** ***"
	if got := Mask("hunter22 abcd1 text/csv Bearer abcd2 abcd3"); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
