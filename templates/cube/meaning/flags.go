package meaning

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/templates/cube/view"
)

// flags are the conditions of CF 3.5. Attributes that do not follow it are one flag, named by all their text.
type flags []flag

// flag has a mask, an unpacked value, or both.
type flag struct {
	mask, value number
	name        string
}

type number struct {
	value  float64
	stated bool
}

func flagsOf(form view.Form, attrs ingestor.Attrs) flags {
	meanings := attrs.Text("flag_meanings")
	if list, isList := attrs["flag_meanings"].([]string); isList {
		meanings = strings.Join(list, " ")
	}
	names, masks, values := strings.Fields(meanings), cf.Numbers(attrs, "flag_masks"), form.FlagValues(attrs)
	inText := strings.Fields(attrs.Text("flag_masks") + " " + attrs.Text("flag_values"))
	count := max(len(masks), len(values))
	fits := func(length int) bool { return length == 0 || length == count }
	if len(inText) > 0 || !fits(len(names)) || !fits(len(masks)) || !fits(len(values)) {
		return flags{{name: fmt.Sprint(masks, values, inText, names)}}
	}
	list := make(flags, count)
	for i, mask := range masks {
		list[i].mask = number{mask, true}
	}
	for i, value := range values {
		list[i].value = number{value, true}
	}
	for i, name := range names {
		list[i].name = name
	}
	return list
}

func (f flag) same(other flag) bool {
	return f.mask == other.mask && cmp.Compare(f.value.value, other.value.value) == 0 &&
		strings.EqualFold(f.name, other.name)
}

func (f flag) String() string {
	text := f.name
	if f.mask.stated {
		text += fmt.Sprintf(" (mask %.0f)", f.mask.value)
	}
	if f.value.stated {
		text += fmt.Sprintf(" = %v", f.value.value)
	}
	return text
}

// outside returns the flags that others do not have.
func (f flags) outside(others flags) flags {
	return slices.DeleteFunc(slices.Clone(f), func(one flag) bool { return slices.ContainsFunc(others, one.same) })
}

// join returns the list that includes the other, as when a later version of a product adds a flag.
func (f flags) join(item flags, path string) (flags, error) {
	added, lost := item.outside(f), f.outside(item)
	switch {
	case len(added) == 0:
		return f, nil
	case len(lost) == 0:
		return item, nil
	}
	names := make([]string, len(f))
	for i, one := range f {
		names[i] = one.name
	}
	return f, fmt.Errorf("%s has the flag %.200q where the cube's has %.200q; "+
		"ingest it into another target or, if only the spelling differs, %s",
		path, added[0], lost[0], adviseSetting(path, "flag_meanings", strconv.Quote(strings.Join(names, " "))))
}

// extends reports whether joined flags have more to state than some that went into them.
func (f flags) extends(part flags) bool {
	return len(f) > len(part) && (f[0].mask.stated || f[0].value.stated)
}

// state writes the flags into the attributes of an array of that form.
func (f flags) state(form view.Form, attrs ingestor.Attrs) {
	encoding := cf.EncodingOf(form.Type, attrs)
	var masks, values []any
	var names []string
	for _, one := range f {
		if one.mask.stated {
			masks = append(masks, integer(one.mask.value))
		}
		if one.value.stated {
			values = append(values, stored(one.value.value, encoding))
		}
		names = append(names, one.name)
	}
	for name, list := range map[string][]any{"flag_masks": masks, "flag_values": values} {
		if list != nil {
			attrs[name] = list
		}
	}
	if meanings := strings.TrimSpace(strings.Join(names, " ")); meanings != "" {
		attrs["flag_meanings"] = meanings
	}
}

func stored(value float64, encoding cf.Encoding) any {
	value = (value - encoding.Offset) / encoding.Scale
	if encoding.Type.IsFloat() {
		return value
	}
	return integer(value)
}

func integer(value float64) any {
	if value >= 1<<63 {
		return uint64(value)
	}
	return int64(math.Round(value))
}
