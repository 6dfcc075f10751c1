package source

import (
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
)

// firstSnapshot marks the root of an Icechunk repository, whatever its name.
const firstSnapshot = "snapshots/1CECHNKREP0F1RSTCMT0"

// repositoryHeads name the current snapshot, in versions 2 and 1 of the format.
var repositoryHeads = []string{"repo", "refs/branch.main/ref.json"}

// repositoryOf returns the root of the repository that a key marks.
func repositoryOf(key string) (root string, found bool) {
	root, found = strings.CutSuffix(key, firstSnapshot)
	return root, found && (root == "" || strings.HasSuffix(root, "/"))
}

// onlyHead leaves a repository the one member that changes. All others follow from it,
// so neither hashing nor resuming has to read the whole history.
func onlyHead(members []ingestor.Item) []ingestor.Item {
	find := func(name string) int {
		return slices.IndexFunc(members, func(member ingestor.Item) bool { return member.Name == name })
	}
	if find(firstSnapshot) < 0 {
		return members
	}
	for _, name := range repositoryHeads {
		if at := find(name); at >= 0 {
			return []ingestor.Item{members[at]}
		}
	}
	return members
}
