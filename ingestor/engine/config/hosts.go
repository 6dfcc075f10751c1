package config

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/web"
)

const tokensVariable = "FIRECUBE_BEARER_TOKENS"

// validHost is a name or an address, perhaps with a port.
var validHost = regexp.MustCompile(`^([a-z0-9_.-]+|\[[0-9a-f:.]+\])(:\d+)?$`)

// changeHost amends the settings of a web server, and reports whether its name is valid.
func (c *Config) changeHost(name string, change func(*web.Host)) bool {
	if name = strings.TrimSuffix(strings.ToLower(name), ":443"); !validHost.MatchString(name) {
		return false
	}
	if c.Storage.Hosts == nil {
		c.Storage.Hosts = map[string]web.Host{}
	}
	host := c.Storage.Hosts[name]
	change(&host)
	c.Storage.Hosts[name] = host
	return true
}

// readHost reads a section [hosts."NAME"].
func (c *Config) readHost(name string, value any) error {
	malformed := errors.New(`must be a section such as [hosts."data.example.org"], with token or requests in it`)
	section, isTable := value.(map[string]any)
	if !isTable {
		return malformed
	}
	var host web.Host
	for _, key := range slices.Sorted(maps.Keys(section)) {
		switch key {
		case "token":
			if err := (setting{field: &host.Token}).setFromFile(section[key]); err != nil {
				return fmt.Errorf("has a token that %w", err)
			}
		case "requests":
			count, _ := section[key].(int64)
			if count < 1 || count > storage.Requests {
				return fmt.Errorf("must have requests from 1 to %d", storage.Requests)
			}
			host.Requests = int(count)
		default:
			return malformed
		}
	}
	if !c.changeHost(name, func(known *web.Host) { *known = host }) {
		return malformed
	}
	return nil
}

// readTokens reads the variable that pairs hosts with their tokens.
func (c *Config) readTokens() error {
	separates := func(r rune) bool { return r == ',' || unicode.IsSpace(r) }
	for _, pair := range strings.FieldsFunc(os.Getenv(tokensVariable), separates) {
		name, token, _ := strings.Cut(pair, "=")
		// A bare token may end in the padding of base64.
		if strings.Trim(token, "=") == "" || !c.changeHost(name, func(host *web.Host) { host.Token = token }) {
			return fmt.Errorf("%s must be HOST=TOKEN, such as data.example.org=abc, with commas between several",
				tokensVariable)
		}
	}
	return nil
}
