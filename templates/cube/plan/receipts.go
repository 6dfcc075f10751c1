package plan

import (
	"fmt"
	"slices"

	"github.com/firecube/firecube/templates/cube/change"
	"github.com/firecube/firecube/templates/cube/model"
)

// receiptsOf returns those that a batch writes: of its own items, and of the stored ones that lose something.
func receiptsOf(bins []*bin, inBatch map[*contributor]bool) change.Receipts {
	receipts := change.Receipts{}
	for _, own := range bins {
		for key, candidates := range own.owned {
			if !slices.ContainsFunc(candidates, func(c *candidate) bool { return inBatch[c.by] || c.stored && c.out }) {
				continue
			}
			var counting []*model.Contribution
			for _, c := range candidates {
				if !c.out {
					counting = append(counting, &c.Contribution)
				}
			}
			receipts[model.Receipt{Bin: own.Bin, Key: key}] = counting
		}
	}
	return receipts
}

// movedReceipts returns all receipts of some records, whose parts have moved.
func movedReceipts(moved *model.Records) (receipts change.Receipts, err error) {
	receipts = change.Receipts{}
	for at, keys := range moved.Receipts() {
		for _, key := range keys {
			name := model.Receipt{Bin: at, Key: key}
			if receipts[name], err = moved.Contributions(name); err != nil {
				return nil, err
			}
		}
	}
	return receipts, nil
}

// deletedReceipts returns those of the items that a deletion takes out of bins.
// It refuses to leave values that such an item has gone into.
func deletedReceipts(records *model.Records, after *model.Cube) (change.Receipts, error) {
	receipts := change.Receipts{}
	for at, keys := range records.Receipts() {
		if at.Axis == model.Static && slices.ContainsFunc(after.Arrays, (*model.Array).IsCombined) {
			continue
		}
		var holders []*model.Holder
		if at.Axis != model.Static {
			holders = after.BinAt(at)
		}
		staying := map[uint64]bool{}
		for _, holder := range holders {
			staying[holder.Key] = true
		}
		for _, key := range keys {
			if staying[key] {
				continue
			}
			name := model.Receipt{Bin: at, Key: key}
			contributions, err := records.Contributions(name)
			if err == nil {
				err = checkDeletable(contributions, holders, after, at)
			}
			if err != nil {
				return nil, err
			}
			receipts[name] = nil
		}
	}
	return receipts, nil
}

func checkDeletable(deleted []*model.Contribution, staying []*model.Holder, cube *model.Cube, at model.Bin) error {
	for _, c := range deleted {
		for _, holder := range staying {
			if c.Digest != 0 && holder.Meets(c.Array, c.Part) {
				return fmt.Errorf("%s at %s is combined from what is to be deleted and from %s, "+
					"which cannot be parted; delete that whole step with --time-range alone, "+
					"and ingest the files that should stay with --resume",
					c.Array, cube.Axes[at.Axis].Calendar.Format(at.Time), holder.Name)
			}
		}
	}
	return nil
}
