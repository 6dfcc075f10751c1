// Package config reads config.toml and the FIRECUBE_* variables that override it.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/firecube/firecube/ingestor/telemetry"
	"github.com/firecube/firecube/storage/drivers"
)

// Config is the settings that outlast one command.
type Config struct {
	Storage drivers.Config
	// Plugins holds default options, by plugin name.
	Plugins map[string]map[string]any
	Metrics Metrics
}

// Metrics says where metrics go.
type Metrics struct {
	PushgatewayURL string
}

// setting ties a key of the file, and the variable that overrides it, to a field.
type setting struct {
	section, key, variable string
	field                  any
}

func (c *Config) settings() []setting {
	return []setting{
		{"storage", "endpoint_url", "FIRECUBE_ENDPOINT_URL", &c.Storage.Endpoint},
		{"storage", "region", "FIRECUBE_REGION", &c.Storage.Region},
		{"storage", "access_key", "FIRECUBE_ACCESS_KEY", &c.Storage.AccessKey},
		{"storage", "secret_key", "FIRECUBE_SECRET_KEY", &c.Storage.SecretKey},
		{"storage", "path_style", "FIRECUBE_PATH_STYLE", &c.Storage.PathStyle},
		{"storage", "anonymous", "FIRECUBE_S3_ANONYMOUS", &c.Storage.Anonymous},
		{"metrics", "pushgateway_url", "FIRECUBE_PUSHGATEWAY_URL", &c.Metrics.PushgatewayURL},
	}
}

// Load reads the file at path, or else at FIRECUBE_CONFIG, or else at
// ~/.config/firecube/config.toml if there is one. No error quotes a value,
// and the secrets are masked from then on.
func Load(path string) (*Config, error) {
	config := &Config{Plugins: map[string]map[string]any{}}
	path = cmp.Or(path, os.Getenv("FIRECUBE_CONFIG"), defaultPath())
	if path != "" {
		if err := config.readFile(path); err != nil {
			return nil, fmt.Errorf("config file %s: %w", path, err)
		}
	}
	for _, setting := range config.settings() {
		if value := os.Getenv(setting.variable); value != "" {
			if err := setting.set(value); err != nil {
				return nil, fmt.Errorf("%s %w", setting.variable, err)
			}
		}
	}
	config.maskSecrets()
	return config, nil
}

func (s setting) set(value any) (err error) {
	text, isText := value.(string)
	switch field := s.field.(type) {
	case *string:
		if !isText {
			return errors.New("must be text in quotes")
		}
		// A secret that is mounted or pasted often ends in a line break.
		*field = strings.TrimSpace(text)
	case *bool:
		*field, err = parseBool(value)
	case **bool:
		*field = new(bool)
		**field, err = parseBool(value)
	}
	return err
}

func parseBool(value any) (bool, error) {
	switch strings.ToLower(strings.TrimSpace(fmt.Sprint(value))) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	}
	return false, errors.New("must be true or false")
}

// maskSecrets keeps the credentials of the settings, and those that the cloud libraries read, out of all output.
func (c *Config) maskSecrets() {
	telemetry.AddSecrets(c.Storage.AccessKey, c.Storage.SecretKey)
	for _, variable := range []string{
		"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AZURE_CLIENT_SECRET",
		"AZURE_STORAGE_KEY", "AZURE_STORAGE_SAS_TOKEN", "AZURE_STORAGE_CONNECTION_STRING",
	} {
		telemetry.AddSecrets(os.Getenv(variable))
	}
	telemetry.AddSetting("addresses", []any{c.Storage.Endpoint, c.Metrics.PushgatewayURL}, false)
	for _, options := range c.Plugins {
		telemetry.AddSetting("options", options, false)
	}
}
