package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/firecube/firecube/ingestor/telemetry"
	"github.com/firecube/firecube/storage/drivers"
	"github.com/firecube/firecube/storage/web"
)

func loadText(t *testing.T, text string) (*Config, error) {
	for _, setting := range new(Config).settings() {
		t.Setenv(setting.variable, "")
	}
	path := filepath.Join(t.TempDir(), "config.toml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(path)
}

func TestInputsShareOnlyWhatIsSafeWithTheTarget(t *testing.T) {
	const target = "[storage]\nendpoint_url = 'own'\nprofile = 'mine'\nencryption = 'AES256'\n[input_storage]\n"
	for own, want := range map[string]drivers.Config{
		"":                                    {Endpoint: "own", Profile: "mine"},
		"requester_pays = true":               {Endpoint: "own", Profile: "mine", RequesterPays: true},
		"anonymous = true":                    {Endpoint: "own", Anonymous: true},
		"endpoint_url = 'aws'":                {Endpoint: "aws", Anonymous: true},
		"endpoint_url = 'aws'\nprofile = 'b'": {Endpoint: "aws", Profile: "b"},
	} {
		config, err := loadText(t, target+own)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, config.Storage.ForInputs()); diff != "" {
			t.Errorf("%q: %s", own, diff)
		}
	}
}

func TestATokenIsTiedToItsHostAndMasked(t *testing.T) {
	t.Setenv("FIRST_TOKEN", "token-of-a")
	t.Setenv(tokensVariable, "B.example:8443=token-of-b==")
	config, err := loadText(t, "[hosts.'a.example']\ntoken = '${FIRST_TOKEN}'\n[hosts.'b.example:8443']\nrequests = 2")
	if err != nil {
		t.Fatal(err)
	}
	want := map[string]web.Host{"a.example": {Token: "token-of-a"}, "b.example:8443": {Token: "token-of-b==", Requests: 2}}
	if diff := cmp.Diff(want, config.Storage.Hosts); diff != "" || telemetry.Mask("token-of-a token-of-b==") != "*** ***" {
		t.Errorf("the tokens are not masked, or differ: %s", diff)
	}
	t.Setenv(tokensVariable, "bare7f==")
	if _, err := loadText(t, ""); err == nil || strings.Contains(err.Error(), "bare7f") {
		t.Errorf("a token with no host gives %v", err)
	}
}
