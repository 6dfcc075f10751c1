package telemetry

import (
	"net/url"
	"slices"
	"strings"
	"sync"
)

// Masking a shorter value would garble messages, and so give it away.
const shortestSecret = 4

var secrets struct {
	sync.RWMutex
	values []string
}

// AddSecrets makes Mask hide these values, for the life of the process.
func AddSecrets(values ...string) {
	secrets.Lock()
	defer secrets.Unlock()
	for _, value := range values {
		for _, spelling := range []string{value, url.QueryEscape(value)} {
			if value != "" && !slices.Contains(secrets.values, spelling) {
				secrets.values = append(secrets.values, spelling)
			}
		}
	}
	// The longest go first, since one may hold another.
	slices.SortFunc(secrets.values, func(a, b string) int { return len(b) - len(a) })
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

// IsSecret reports whether a value is one of the secrets, however short.
func IsSecret(value string) bool {
	secrets.RLock()
	defer secrets.RUnlock()
	return slices.Contains(secrets.values, value)
}
