package icechunk

import "testing"

func TestAnAddressStaysBelowTheFolderThatItBeginsWith(t *testing.T) {
	for location, want := range map[string]string{
		"file:///data/a%20b%23.nc":        "/data/a b#.nc",
		"gcs://bucket/a%3F":               "gs://bucket/a?",
		"https://host/a%20b":              "https://host/a%20b",
		LocationOf("azblob://c/50% #1?"):  "azblob://c/50% #1?",
		"file:///data/../etc/x":           "",
		"file:///data/%2e%2e%2Fetc/x":     "",
		`file:///data/..\x`:               "",
		"https://host/public/%2E%2E/mine": "",
		"file://data/x":                   "",
		"/data/x":                         "",
	} {
		if got, err := AddressOf(location); got != want || (err != nil) != (want == "") {
			t.Errorf("%s gives %q and %v, want %q", location, got, err, want)
		}
	}
}
