package hdf5

import (
	"fmt"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
)

const (
	maxObjects = 500_000
	// maxLinkHops is how many soft links one name may pass, as in the HDF5 library.
	maxLinkHops = 16
)

// Group is an HDF5 group. Its members are in the order of their creation where
// the file tracks that, and otherwise by name. An object with several names
// appears under each, except as a member of itself.
type Group struct {
	Name     string
	Attrs    ingestor.Attrs
	Groups   []*Group
	Datasets []*Dataset
}

// walker follows the links of a file from its root.
type walker struct {
	*parser
	root      uint64
	ancestors []uint64
	objects   int
	// targets caches the links of the groups that soft links pass through.
	targets map[uint64]map[string]link
}

func (p *parser) tree(root uint64) *Group {
	w := walker{parser: p, root: root}
	h := p.header(root)
	if !h.isGroup() {
		p.corrupt("its root is not a group")
	}
	return w.group("", root, h)
}

func (h header) isGroup() bool { return h.has(messageLinkInfo) || h.has(messageSymbolTable) }

func (w *walker) group(name string, address uint64, h header) *Group {
	group := &Group{Name: name}
	group.Attrs, _ = w.attributes(h)
	if len(w.ancestors) == maxDepth {
		w.unsupported(fmt.Sprintf("its groups nest deeper than the limit of %d", maxDepth))
	}
	w.ancestors = append(w.ancestors, address)
	for _, l := range w.links(h) {
		w.objects++
		if w.objects > maxObjects {
			w.unsupported(fmt.Sprintf("it has more than the limit of %d groups and datasets", maxObjects))
		}
		if w.err != nil {
			break
		}
		hops := 0
		w.add(group, l.name, w.follow(address, l, &hops))
	}
	w.ancestors = w.ancestors[:len(w.ancestors)-1]
	return group
}

func (w *walker) add(group *Group, name string, target link) {
	if target.kind != hardLink {
		reason := fmt.Errorf("it is a link to the other file %q", target.path)
		group.Datasets = append(group.Datasets, &Dataset{Name: name, Attrs: ingestor.Attrs{}, Unsupported: reason})
		return
	}
	if target.address == undefined || slices.Contains(w.ancestors, target.address) {
		return
	}
	var usual [24]message // spares most objects an allocation
	switch h := w.appendHeader(usual[:0], target.address); {
	case h.isGroup():
		group.Groups = append(group.Groups, w.group(name, target.address, h))
	case h.has(messageLayout) || h.has(messageDataspace):
		group.Datasets = append(group.Datasets, w.dataset(name, target.address, h))
	case !h.has(messageDatatype): // a named type holds no values
		w.corrupt("%q is neither a group, a dataset nor a type", name)
	}
}

// follow resolves a soft link in a group. One that leads nowhere has the undefined address.
func (w *walker) follow(group uint64, l link, hops *int) link {
	if l.kind != softLink {
		return l
	}
	at := link{address: group}
	if strings.HasPrefix(l.path, "/") {
		at.address = w.root
	}
	*hops++
	for name := range strings.SplitSeq(l.path, "/") {
		if name == "" || name == "." || at.kind != hardLink {
			continue
		}
		next, found := w.member(at.address, name)
		if !found || *hops > maxLinkHops || !w.spend(0) {
			return link{address: undefined}
		}
		at = w.follow(at.address, next, hops)
	}
	return at
}

func (w *walker) member(group uint64, name string) (link, bool) {
	if w.targets == nil {
		w.targets = map[uint64]map[string]link{undefined: {}}
	}
	if w.targets[group] == nil {
		w.targets[group] = map[string]link{}
		for _, l := range w.links(w.header(group)) {
			w.targets[group][l.name] = l
		}
	}
	l, found := w.targets[group][name]
	return l, found
}
