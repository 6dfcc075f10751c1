package source

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/host"
)

// groupFolders joins the files of each folder that the product reads as one item, and returns the others.
func (d *discovery) groupFolders(in listing) (folders, loose []file) {
	if len(d.query.Folders) == 0 {
		return nil, in.files
	}
	// A root is a folder's key with its slash, or empty for the listing itself.
	stores := d.zarrStores(in.files)
	members := map[string][]file{}
	for _, f := range in.files {
		if root, found := d.rootOf(f.key, stores); found {
			members[root] = append(members[root], f)
		} else {
			loose = append(loose, f)
		}
	}
	// An archive named X.SEN3.zip is the item only if it does not hold a folder X.SEN3.
	_, stem := packingOf(in.name)
	named := hasEnding(in.name, d.query.Folders) || hasEnding(stem, d.query.Folders)
	if in.name != "" && len(in.files) > 0 && (stores[""] || named && (in.within == nil || len(members) == 0)) {
		members, loose = map[string][]file{"": in.files}, nil
	}
	for root, files := range members {
		folder := file{key: strings.TrimSuffix(root, "/"), real: strings.TrimRight(in.real+root, "!/")}
		folder.Item = folderItem(strings.TrimSuffix(in.uri+root, "/"), path.Base(root), root, files)
		if root == "" && in.within != nil {
			folder.URI, folder.Name = strings.TrimSuffix(in.uri, "!/"), stem
		} else if root == "" {
			folder.Name, folder.key = in.name, in.name
		}
		if d.filters.includes(strings.TrimSuffix(in.trail+folder.key, "/")) {
			folders = append(folders, folder)
		}
	}
	return folders, loose
}

func (d *discovery) zarrStores(files []file) map[string]bool {
	stores := map[string]bool{}
	if slices.Contains(d.query.Folders, ".zarr") {
		for _, f := range files {
			if folder, name := path.Split(f.key); slices.Contains(zarrDocuments, name) {
				stores[folder] = true
			} else if root, found := repositoryOf(f.key); found {
				stores[root] = true
			}
		}
	}
	return stores
}

// rootOf returns the outermost folder on the way to a file that is an item.
func (d *discovery) rootOf(key string, stores map[string]bool) (root string, found bool) {
	for i := range len(key) {
		if key[i] == '/' && (stores[key[:i+1]] || hasEnding(key[:i], d.query.Folders)) {
			return key[:i+1], true
		}
	}
	return "", false
}

func folderItem(uri, name, root string, files []file) ingestor.Item {
	slices.SortFunc(files, func(a, b file) int { return strings.Compare(a.key, b.key) })
	item := ingestor.Item{URI: uri, Name: name}
	for _, f := range files {
		f.Name = f.key[len(root):]
		item.Members = append(item.Members, f.Item)
	}
	item.Members = onlyHead(item.Members)
	return Summed(item)
}

// Summed gives an item with members their size, their latest time, and an ETag that
// changes with any of them, even where those two do not.
func Summed(item ingestor.Item) ingestor.Item {
	if len(item.Members) == 0 {
		return item
	}
	host.SumMembers(&item)
	version := xxh3.New()
	for _, member := range item.Members {
		fmt.Fprintln(version, member.Name, member.Size, member.ModTime.UnixNano(), member.ETag)
	}
	item.ETag = fmt.Sprintf("%016x", version.Sum64())
	return item
}
