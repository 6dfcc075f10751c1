package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/cmd/cli/internal/jobs"
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine"
	"github.com/firecube/firecube/storage/drivers"
	"github.com/firecube/firecube/templates/cube"
)

func zarrSlotsCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "slots READER",
		Short: "List the ranges of a preallocated cube that still have work, or print a job that fills them",
		Example: "  firecube zarr slots netcdf -i ./files -t cube.zarr --slot-size 96\n" +
			"  firecube zarr slots netcdf -i ./files -t cube.zarr --slot-size 96 --format slurm | sbatch",
	}
	flags, job := addRunFlags(cmd), addJobFlags(cmd)
	format := addFormat(cmd, "json", "table", slurmFormat, kubernetesFormat)
	var query cube.SlotQuery
	cmd.Flags().IntVar(&query.Size, "slot-size", 0,
		"slots for each worker (default the fewest that split no chunk or shard)")
	cmd.Flags().BoolVar(&query.All, "no-resume", false, "list the ranges that are filled too")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		request, _, err := flags.cubeRequest(a, cmd, args[0])
		if err != nil {
			return err
		}
		if query.Size < 0 {
			return usagef("--slot-size must be 1 or more")
		}
		groups, err := findSlots(cmd.Context(), request, query)
		if err != nil {
			return err
		}
		ranges, sizes := slotRanges(groups)
		switch *format {
		case "json":
			return printJSON(cmd, slotPlan(request, groups, ranges))
		case "table":
			var rows [][]string
			for _, slots := range ranges {
				rows = append(rows, []string{groupName(slots), fmt.Sprint(slots.Start), fmt.Sprint(slots.End)})
			}
			return printTable(cmd, []string{"GROUP", "SLOT_START", "SLOT_END"}, rows)
		}
		options, err := workerOptions(a.config, flags, args[0])
		if err != nil {
			return err
		}
		return job.print(cmd, *format, request, options, jobs.Job{Ranges: ranges, SlotSize: sizes})
	}
	return cmd
}

func findSlots(ctx context.Context, request engine.Request, query cube.SlotQuery) (groups []cube.SlotGroup, err error) {
	err = engine.Maintain(ctx, request, func(m *engine.Maintenance) (err error) {
		state := m.Job.State()
		// The inputs may be where only the workers can see them. Then every empty slot counts as work.
		if hasInputs(request) {
			items, err := m.Discover()
			isNew := func(item ingestor.Item) bool { return state.Items[item.URI] == nil }
			query.Complete = err == nil && !slices.ContainsFunc(items, isNew)
		}
		groups, err = cube.Slots(state, query)
		return err
	})
	return groups, err
}

// slotRanges names no group where there is only one.
func slotRanges(groups []cube.SlotGroup) (ranges []chunkmanager.SlotRange, sizes map[string]int64) {
	sizes = map[string]int64{}
	for _, group := range groups {
		if len(groups) == 1 && group.Name == "/" {
			group.Name = ""
		}
		sizes[group.Name] = int64(group.SlotSize)
		for _, work := range group.Work {
			slots := chunkmanager.SlotRange{Group: group.Name, Start: int64(work[0]), End: int64(work[1])}
			ranges = append(ranges, slots)
		}
	}
	return ranges, sizes
}

func groupName(slots chunkmanager.SlotRange) string { return cmp.Or(slots.Group, "/") }

func slotPlan(request engine.Request, groups []cube.SlotGroup, ranges []chunkmanager.SlotRange) object {
	listed := []object{}
	for _, slots := range ranges {
		start, end := strconv.FormatInt(slots.Start, 10), strconv.FormatInt(slots.End, 10)
		env := object{"FIRECUBE_SLOT_START": start, "FIRECUBE_SLOT_END": end}
		args := []string{"--slot-start", start, "--slot-end", end}
		if slots.Group != "" {
			env["FIRECUBE_SLOT_GROUP"] = slots.Group
			args = append(args, "--slot-group", slots.Group)
		}
		listed = append(listed, object{
			"group": groupName(slots), "slot_start": slots.Start, "slot_end": slots.End, "env": env, "cli_args": args,
		})
	}
	driver := drivers.Type(request.Store.URI())
	return object{
		"schema_version": "v1", "product_name": request.Labels().Product, "target": request.Store.URI(),
		"storage_type": driver, "storage_driver": driver, "write_mode": request.WriteMode,
		"strategy": "indexed-region", "groups": groups, "ranges": listed,
	}
}
