package icechunk

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// Tag gives a snapshot a lasting name. To repeat that is no error.
func (r *Repository) Tag(ctx context.Context, name string, id ID) error {
	if name == "" || strings.Contains(name, "/") || !utf8.ValidString(name) {
		return fmt.Errorf("%q cannot be a tag; give a name without a slash", name)
	}
	return r.update(ctx, func(info *repoInfo) (*operation, error) {
		tagged, taken := info.Tags[name]
		switch {
		case taken && tagged == id:
			return nil, nil
		case taken:
			return nil, fmt.Errorf("the tag %q already names %s, and a tag never moves; give another name",
				name, tagged)
		case slices.Contains(info.deletedTags, name):
			return nil, fmt.Errorf("the tag %q was deleted, and Icechunk never uses one twice; give another name", name)
		case !info.Branches[name].IsZero():
			return nil, fmt.Errorf("%q is the name of a branch; give the tag another name", name)
		case info.Snapshots[id] == nil:
			return nil, fmt.Errorf("the repository has no snapshot %s", id)
		}
		info.Tags[name] = id
		return &operation{kind: tagCreated, details: []any{name}}, info.allow(creatingTags)
	})
}

// DeleteTag removes a tag, whose name can never be used again. To repeat that is no error.
func (r *Repository) DeleteTag(ctx context.Context, name string) error {
	return r.update(ctx, func(info *repoInfo) (*operation, error) {
		if slices.Contains(info.deletedTags, name) {
			return nil, nil
		}
		tagged, found := info.Tags[name]
		if !found {
			return nil, fmt.Errorf("the repository has no tag %q", name)
		}
		delete(info.Tags, name)
		info.deletedTags = append(info.deletedTags, name)
		return &operation{kind: tagDeleted, details: []any{name, tagged}}, info.allow(deletingTags)
	})
}
