package external

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
)

// cacheEntry is a value that holds as long as some files and folders are unchanged.
// The cache only saves time, so none of its failures is reported.
type cacheEntry struct {
	Stamps map[string]string `json:"stamps"`
	Value  any               `json:"value"`
}

func cachePath(key string) (string, error) {
	folder, err := os.UserCacheDir()
	return filepath.Join(folder, "firecube", "plugins", fmt.Sprintf("%.12x.json", sha256.Sum256([]byte(key)))), err
}

func stamp(path string) string {
	info, err := os.Stat(path)
	if err != nil {
		return "missing"
	}
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano())
}

func readCache(key string, value any) bool {
	path, err := cachePath(key)
	if err != nil {
		return false
	}
	text, _ := os.ReadFile(path)
	entry := cacheEntry{Value: value}
	if json.Unmarshal(text, &entry) != nil { // also one that is half written
		return false
	}
	for file, was := range entry.Stamps {
		if stamp(file) != was {
			return false
		}
	}
	return true
}

func writeCache(key string, value any, dependsOn []string) {
	entry := cacheEntry{Stamps: map[string]string{}, Value: value}
	for _, file := range dependsOn {
		entry.Stamps[file] = stamp(file)
	}
	text, _ := json.Marshal(entry)
	if path, err := cachePath(key); err == nil && os.MkdirAll(filepath.Dir(path), 0o700) == nil {
		_ = os.WriteFile(path, text, 0o600)
	}
}
