package source

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/storage/drivers"
)

// Origin says how other programs can read an item's bytes where they are, or why they cannot.
func (s *Source) Origin(item ingestor.Item) (ingestor.Origin, error) {
	at, err := drivers.Parse(item.URI)
	_, isPacked := s.packed.get(item.URI)
	file, isURL := s.urls.get(item.URI)
	switch {
	case err != nil || len(item.Members) > 0 || !described(item):
		return ingestor.Origin{}, errors.New("it is not one plain file")
	case isPacked:
		return ingestor.Origin{}, errors.New("it is packed, or lies in an archive")
	case isURL && file.downloaded:
		return ingestor.Origin{}, errors.New("its server sends no ranges")
	case isURL && (file.input != at.URI() || item.URI != at.URI()):
		return ingestor.Origin{}, errors.New("its URL has a query or credentials")
	}
	origin := ingestor.Origin{Folder: s.folderOf(item.URI)}
	if at.Type == "s3" {
		s.describeService(&origin)
	}
	return origin, nil
}

// folderOf returns the input folder in which a file was found, or else the file's own.
func (s *Source) folderOf(uri string) string {
	for end := range len(uri) {
		if uri[end] != '/' {
			continue
		}
		if _, isInput := s.inputFolders.get(uri[:end+1]); isInput {
			return uri[:end+1]
		}
	}
	return uri[:strings.LastIndexByte(uri, '/')+1]
}

// noteInputs remembers each input as a folder. Of a pattern, that is the part before its first wildcard.
func (s *Source) noteInputs(inputs []string) {
	for _, input := range inputs {
		at, err := drivers.Parse(input)
		if err != nil {
			continue
		}
		folder := at.URI() + "/"
		if wildcard := strings.IndexAny(folder, "*?[{"); wildcard >= 0 {
			folder = folder[:strings.LastIndexByte(folder[:wildcard], '/')+1]
		}
		s.inputFolders.set(folder, true)
	}
}

func (s *Source) describeService(origin *ingestor.Origin) {
	config := s.config
	origin.Anonymous = config.Anonymous
	origin.Region = cmp.Or(config.Region, os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION"))
	endpoint := cmp.Or(config.Endpoint, os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"))
	if endpoint == "" || endpoint == "aws" {
		return
	}
	if !strings.Contains(endpoint, "://") {
		endpoint = "https://" + endpoint
	}
	if address, err := url.Parse(endpoint); err == nil {
		address.User, address.RawQuery = nil, ""
		origin.Endpoint, origin.PathStyle = address.String(), config.PathStyle == nil || *config.PathStyle
		origin.Region = cmp.Or(origin.Region, "us-east-1")
	}
}

// versionOf stands for the content of a file that is known by its place and version alone.
func versionOf(item ingestor.Item) Content {
	version := fmt.Sprintln(item.URI, item.Size, item.ModTime.UnixNano(), item.ETag)
	return Content{Hash: fmt.Sprintf("%x", xxh3.HashString128(version).Bytes()), Length: item.Size}
}
