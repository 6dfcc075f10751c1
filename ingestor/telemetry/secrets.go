package telemetry

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"
)

// Masking a shorter value would garble messages, and so give it away.
const shortestSecret = 4

var secrets struct {
	sync.RWMutex
	// values has the longest first, since one may hold another.
	values []string
}

func findSecret(value string) (int, bool) {
	return slices.BinarySearchFunc(secrets.values, value, func(a, b string) int {
		return cmp.Or(len(b)-len(a), strings.Compare(a, b))
	})
}

// AddSecrets makes Mask hide these values, for the life of the process.
func AddSecrets(values ...string) {
	secrets.Lock()
	defer secrets.Unlock()
	for _, value := range values {
		quoted := fmt.Sprintf("%q", value)
		spellings := []string{value, strings.TrimSpace(value), url.QueryEscape(value), quoted[1 : len(quoted)-1]}
		for _, spelling := range spellings {
			if i, known := findSecret(spelling); spelling != "" && !known {
				secrets.values = slices.Insert(secrets.values, i, spelling)
			}
		}
	}
}

// AddSetting makes Mask hide what is secret in a setting: all of it if it is declared
// so, and otherwise the password of a URL and what has a name such as api_key, at any depth.
func AddSetting(name string, value any, declared bool) {
	secret := declared || soundsSecret(name)
	switch value := value.(type) {
	case nil, bool:
	case map[string]any:
		for key, inner := range value {
			AddSetting(key, inner, secret)
		}
	case []any:
		for _, inner := range value {
			AddSetting(name, inner, secret)
		}
	default:
		text := fmt.Sprint(value)
		if secret {
			AddSecrets(text)
		}
		if address, err := url.Parse(text); err == nil {
			if password, has := address.User.Password(); has {
				AddSecrets(password, address.User.String())
			}
		}
		var typed map[string]any // as a map is given on the command line
		if json.Unmarshal([]byte(text), &typed) == nil {
			AddSetting(name, typed, secret)
		}
	}
}

var secretWords = []string{
	"secret", "passw", "passphrase", "token", "credential", "authorization", "apikey", "accesskey", "privatekey",
}

func soundsSecret(name string) bool {
	name = strings.NewReplacer("_", "", "-", "").Replace(strings.ToLower(name))
	return slices.ContainsFunc(secretWords, func(word string) bool { return strings.Contains(name, word) })
}

// Mask replaces every secret in a text. Whatever is logged, recorded or sent passes through it.
func Mask(text string) string {
	secrets.RLock()
	defer secrets.RUnlock()
	for _, value := range secrets.values {
		if len(value) >= shortestSecret {
			text = strings.ReplaceAll(text, value, "***")
		}
	}
	return text
}

// HoldsSecret reports whether a text has a secret in it, or is one, however short.
func HoldsSecret(text string) bool {
	if Mask(text) != text {
		return true
	}
	secrets.RLock()
	defer secrets.RUnlock()
	_, known := findSecret(text)
	return known
}
