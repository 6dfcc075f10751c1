package web

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/bgentry/go-netrc/netrc"
)

// isPrivate reports whether others on the network cannot read a request.
func isPrivate(address *url.URL) bool {
	name := address.Hostname()
	return address.Scheme == "https" || name == "localhost" || net.ParseIP(name).IsLoopback()
}

// authorization returns the header with which to log in to a host, or nothing.
func (h *hosts) authorization(address *url.URL) string {
	if token := h.settings[hostName(address)].Token; token != "" {
		return "Bearer " + token
	}
	logins, _ := h.netrc() // a fault matters only if a login is needed, and then advice tells of it
	for _, name := range []string{hostName(address), strings.ToLower(address.Hostname())} {
		if login, known := logins.find(name); known {
			return "Basic " + base64.StdEncoding.EncodeToString([]byte(login))
		}
	}
	return ""
}

// advice says what to do about a host that has refused a request.
func (h *hosts) advice(address *url.URL) string {
	name := hostName(address)
	if h.of(address).authorization != "" {
		return fmt.Sprintf("%s did not accept the login; check it, and that the account may have this data", name)
	}
	if !isPrivate(address) {
		return "a token or a login from .netrc is sent only over https://"
	}
	if _, err := h.netrc(); err != nil {
		return err.Error()
	}
	return fmt.Sprintf("add `machine %s login NAME password PASSWORD` to ~/.netrc, "+
		"or set FIRECUBE_BEARER_TOKENS=%s=TOKEN", address.Hostname(), name)
}

// netrcFile is empty if the user has none.
type netrcFile struct{ parsed *netrc.Netrc }

// find returns NAME:PASSWORD. It passes over the default entry, which would go to any server that an input names.
func (f netrcFile) find(host string) (login string, known bool) {
	if f.parsed == nil {
		return "", false
	}
	machine := f.parsed.FindMachine(host)
	if machine == nil || machine.IsDefault() {
		return "", false
	}
	return machine.Login + ":" + machine.Password, true
}

func readNetrc() (netrcFile, error) {
	path := os.Getenv("NETRC")
	if path == "" {
		home, err := os.UserHomeDir()
		if err != nil {
			return netrcFile{}, nil
		}
		path = filepath.Join(home, ".netrc")
	}
	parsed, err := netrc.ParseFile(path)
	if syntax, isSyntax := errors.AsType[*netrc.Error](err); isSyntax {
		// The parser's own message can quote a part of a password.
		return netrcFile{}, fmt.Errorf("%s cannot be read near line %d; "+
			"write `machine HOST login NAME password PASSWORD`, with no space in a value", path, syntax.LineNum)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return netrcFile{}, nil
	}
	return netrcFile{parsed}, err
}
