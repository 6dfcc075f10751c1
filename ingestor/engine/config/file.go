package config

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Python Firecube's files hold these, which have no meaning here. They are let
// through so that one file can serve both programs.
var pythonOnly = []string{
	"database", "archive",
	"storage.type", "storage.driver", "storage.bucket", "storage.target_path",
	"metrics.label_allowlist",
}

const maxSize = 256 << 10

func defaultPath() string {
	home, err := os.UserHomeDir()
	path := filepath.Join(home, ".config", "firecube", "config.toml")
	if _, missing := os.Stat(path); err != nil || missing != nil {
		return ""
	}
	return path
}

func (c *Config) readFile(path string) error {
	sections, err := parse(path)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(sections)) {
		section, isTable := sections[name].(map[string]any)
		if slices.Contains(pythonOnly, name) {
			continue
		}
		if !isTable || !slices.Contains([]string{"storage", "input_storage", "hosts", "metrics", "plugins"}, name) {
			return fmt.Errorf("%.80q is not a section; "+
				"settings go under [storage], [input_storage], [hosts.NAME], [metrics] or [plugins.NAME]", name)
		}
		for _, key := range slices.Sorted(maps.Keys(section)) {
			if err := c.readKey(name, key, section[key]); err != nil {
				return fmt.Errorf("%s in [%s] %w", key, name, err)
			}
		}
	}
	return nil
}

func parse(path string) (sections map[string]any, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxSize+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxSize {
		return nil, errors.New("it is larger than 256 KiB; check the path")
	}
	// The parser's own message can quote a part of a secret.
	err = toml.Unmarshal(data, &sections)
	if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, column := syntax.Position()
		return nil, fmt.Errorf(`line %d, column %d is not valid TOML; write each key once, as key = "text", `+
			"with straight quotes and plain spaces, in UTF-8 with LF or CRLF line ends", line, column)
	} else if err != nil {
		return nil, errors.New("not valid TOML; check that no key or section is there twice")
	}
	return sections, nil
}

func (c *Config) readKey(section, key string, value any) error {
	if section == "hosts" {
		return c.readHost(key, value)
	}
	if section == "plugins" {
		options, isTable := value.(map[string]any)
		if !isTable {
			return errors.New("belongs under [plugins.NAME]")
		}
		c.Plugins[key] = options
		return nil
	}
	var known []string
	for _, setting := range c.settings() {
		if setting.section != section {
			continue
		}
		if setting.key == key {
			return setting.setFromFile(value)
		}
		known = append(known, setting.key)
	}
	if slices.Contains(pythonOnly, section+"."+key) {
		return nil
	}
	return fmt.Errorf("is not a setting; there are %s", strings.Join(known, ", "))
}

// setFromFile replaces each ${NAME} in a value with that environment variable.
func (s setting) setFromFile(value any) (err error) {
	if os.Getenv(s.variable) != "" {
		return nil
	}
	if text, ok := value.(string); ok {
		value = regexp.MustCompile(`\$\{\w+\}`).ReplaceAllStringFunc(text, func(reference string) string {
			replacement, set := os.LookupEnv(reference[2 : len(reference)-1])
			if !set {
				err = fmt.Errorf("refers to %s, which is not set", reference)
			}
			return replacement
		})
	}
	return errors.Join(err, s.set(value))
}
