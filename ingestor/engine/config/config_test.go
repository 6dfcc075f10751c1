package config

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/firecube/firecube/ingestor/telemetry"
	"github.com/firecube/firecube/storage/drivers"
)

func load(t *testing.T, text string, environment ...string) (*Config, error) {
	t.Helper()
	for _, setting := range new(Config).settings() {
		t.Setenv(setting.variable, "")
	}
	for pair := range slices.Chunk(environment, 2) {
		t.Setenv(pair[0], pair[1])
	}
	path := filepath.Join(t.TempDir(), "config.toml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(path)
}

const sample = `
[storage]
type = "s3"
endpoint_url = "https://file.example"
access_key = "AKID$1"
secret_key = "${TEST_SECRET}"
region = "eu-west-1"
path_style = false
[metrics]
pushgateway_url = "http://push:hunter22@gateway.example"
label_allowlist = ["group", "status"]
[plugins.netcdf]
pipeline_workers = 2
api_token = "t0ken"
`

func TestEnvironmentBeatsTheFile(t *testing.T) {
	for name, text := range map[string]string{"plain": sample, "from Windows": "\ufeff" + strings.ReplaceAll(sample, "\n", "\r\n")} {
		got, err := load(t, text, "TEST_SECRET", "s3cret\n", "FIRECUBE_ENDPOINT_URL", "https://env.example", "FIRECUBE_S3_ANONYMOUS", "Yes")
		if err != nil {
			t.Fatal(name, err)
		}
		want := &Config{
			Storage: drivers.Config{Endpoint: "https://env.example", Region: "eu-west-1", AccessKey: "AKID$1", SecretKey: "s3cret", PathStyle: new(false), Anonymous: true, Inputs: new(drivers.Config)},
			Metrics: Metrics{"http://push:hunter22@gateway.example"},
			Plugins: map[string]map[string]any{"netcdf": {"pipeline_workers": int64(2), "api_token": "t0ken"}},
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(name, diff)
		}
		for _, secret := range []string{"s3cret", "AKID$1", "hunter22", "t0ken"} {
			if telemetry.Mask(secret) != "***" {
				t.Errorf("%s is not among the secrets", secret)
			}
		}
	}
}

func TestErrorsNameTheCauseAndQuoteNoValue(t *testing.T) {
	for text, want := range map[string]string{
		"[storage]\nsecret_key = s3cret":                        "line 2",
		"[storage]\nsecret_key = \"s3cret":                      "line 2",
		"[storage]\nsecret_key = [\"s3cret\"]":                  "secret_key in [storage] must be text",
		"[storage]\nsecretkey = \"s3cret\"":                     "there are endpoint_url",
		"[storage]\nanonymous = \"s3cret\"":                     "true or false",
		"[storage]\nregion = \"${TEST_UNSET}\"":                 "${TEST_UNSET}, which is not set",
		"[storage]\nregion = \"s3cret\"\nregion = \"s3cret\"\n": "not valid TOML",
		strings.Repeat("#", maxSize+1):                          "larger than",
		"secret_key = \"s3cret\"":                               "not a section",
		"[plugins]\ntoken = \"s3cret\"":                         "[plugins.NAME]",
	} {
		if _, err := load(t, text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%.80q: got %v, want %q", text, err, want)
		}
	}
}

func TestOnlyANamedFileMustExist(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("FIRECUBE_CONFIG", "")
	if _, err := Load(""); err != nil {
		t.Error(err)
	}
	t.Setenv("FIRECUBE_CONFIG", "absent.toml")
	if _, err := Load(""); err == nil || !strings.Contains(err.Error(), "absent.toml") {
		t.Errorf("got %v", err)
	}
}
