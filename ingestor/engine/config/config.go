// Package config reads config.toml and the FIRECUBE_* variables that override it.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor/host"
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
	if c.Storage.Inputs == nil {
		c.Storage.Inputs = new(drivers.Config)
	}
	return slices.Concat(
		bucketSettings("storage", "FIRECUBE_", &c.Storage),
		bucketSettings("input_storage", "FIRECUBE_INPUT_", c.Storage.Inputs),
		[]setting{
			{"storage", "encryption", "FIRECUBE_S3_ENCRYPTION", &c.Storage.Encryption},
			{"storage", "kms_key_id", "FIRECUBE_S3_KMS_KEY_ID", &c.Storage.KMSKeyID},
			{"metrics", "pushgateway_url", "FIRECUBE_PUSHGATEWAY_URL", &c.Metrics.PushgatewayURL},
		})
}

// bucketSettings are those that the inputs may have apart from the target.
func bucketSettings(section, prefix string, c *drivers.Config) []setting {
	return []setting{
		{section, "endpoint_url", prefix + "ENDPOINT_URL", &c.Endpoint},
		{section, "region", prefix + "REGION", &c.Region},
		{section, "access_key", prefix + "ACCESS_KEY", &c.AccessKey},
		{section, "secret_key", prefix + "SECRET_KEY", &c.SecretKey},
		{section, "path_style", prefix + "PATH_STYLE", &c.PathStyle},
		{section, "anonymous", prefix + "S3_ANONYMOUS", &c.Anonymous},
		{section, "profile", prefix + "S3_PROFILE", &c.Profile},
		{section, "requester_pays", prefix + "S3_REQUESTER_PAYS", &c.RequesterPays},
		{section, "customer_key", prefix + "S3_CUSTOMER_KEY", &c.CustomerKey},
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
	if err := config.readTokens(); err != nil {
		return nil, err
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
	truth, err := host.ParseBool(fmt.Sprint(value))
	if err != nil {
		return false, errors.New("must be true or false")
	}
	return truth, nil
}

// maskSecrets keeps the credentials of the settings, and those that the cloud libraries read, out of all output.
func (c *Config) maskSecrets() {
	for _, buckets := range []*drivers.Config{&c.Storage, c.Storage.Inputs} {
		telemetry.AddSecrets(buckets.AccessKey, buckets.SecretKey, buckets.CustomerKey)
		telemetry.AddSetting("address", buckets.Endpoint, false)
	}
	for _, server := range c.Storage.Hosts {
		telemetry.AddSecrets(server.Token)
	}
	for _, variable := range []string{
		"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AZURE_CLIENT_SECRET",
		"AZURE_STORAGE_KEY", "AZURE_STORAGE_SAS_TOKEN", "AZURE_STORAGE_CONNECTION_STRING",
	} {
		telemetry.AddSecrets(os.Getenv(variable))
	}
	telemetry.AddSetting("address", c.Metrics.PushgatewayURL, false)
	for _, options := range c.Plugins {
		telemetry.AddSetting("options", options, false)
	}
}
