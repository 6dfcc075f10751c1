package cli

import (
	"cmp"
	"math"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/firecube/firecube/chunkmanager"
)

// slotFlags say which slots a worker fills.
type slotFlags struct{ start, end, size, group string }

func addSlotFlags(cmd *cobra.Command) *slotFlags {
	f := &slotFlags{}
	cmd.Flags().StringVar(&f.start, "slot-start", "", "first `SLOT` to fill, in a preallocated cube")
	cmd.Flags().StringVar(&f.end, "slot-end", "", "`SLOT` to stop before")
	cmd.Flags().StringVar(&f.size, "slot-size", "",
		"fill `N` slots, at the index in JOB_COMPLETION_INDEX or SLURM_ARRAY_TASK_ID")
	cmd.Flags().StringVar(&f.group, "slot-group", "", "the `GROUP` whose slots are meant")
	return f
}

// resolve returns the range, or nil for a run that is no slot worker. Flags beat
// the environment, and a start and an end beat a size.
func (f slotFlags) resolve() (*chunkmanager.SlotRange, error) {
	if f.start+f.end+f.size == "" {
		f.start, f.end = os.Getenv("FIRECUBE_SLOT_START"), os.Getenv("FIRECUBE_SLOT_END")
		f.size = os.Getenv("FIRECUBE_SLOT_SIZE")
	}
	slots := &chunkmanager.SlotRange{Group: cmp.Or(f.group, os.Getenv("FIRECUBE_SLOT_GROUP"))}
	switch {
	case f.start+f.end != "":
		slots.Start, slots.End = slotNumber(f.start), slotNumber(f.end)
		if slots.Start < 0 || slots.End <= slots.Start {
			return nil, usagef("--slot-start and --slot-end go together, as whole numbers with 0 <= start < end; "+
				"got %q and %q", f.start, f.end)
		}
	case f.size != "":
		size := slotNumber(f.size)
		index := slotNumber(cmp.Or(os.Getenv("JOB_COMPLETION_INDEX"), os.Getenv("SLURM_ARRAY_TASK_ID")))
		if size < 1 || index < 0 {
			return nil, usagef("--slot-size needs a size of 1 or more, " +
				"and this worker's index in JOB_COMPLETION_INDEX or SLURM_ARRAY_TASK_ID")
		}
		slots.Start, slots.End = index*size, (index+1)*size
	case f.group != "":
		return nil, usagef("--slot-group needs --slot-start and --slot-end, or --slot-size")
	default:
		return nil, nil
	}
	return slots, nil
}

// slotNumber is -1 for anything but a slot's number.
func slotNumber(text string) int64 {
	number, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
	if err != nil || number > math.MaxInt32 {
		return -1
	}
	return number
}
