package cli

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/firecube/firecube/cmd/cli/internal/period"
	"github.com/firecube/firecube/ingestor/engine"
	"github.com/firecube/firecube/ingestor/engine/contract"
)

func versionsCommand(a *app) *cobra.Command {
	return group("versions", "List, tag, restore and expire the versions of an Icechunk cube or a Delta table",
		listVersionsCommand(a), tagCommand(a), rollbackCommand(a), expireCommand(a))
}

// askFirst does the work as a dry run, and then in earnest if the user agrees. With no question it does not ask.
func askFirst[T any](
	cmd *cobra.Command, request engine.Request, work func(engine.Request) (T, error), question func(T) string,
) (T, error) {
	trial := request
	trial.Options.DryRun = true
	outcome, err := work(trial)
	if err != nil || request.Options.DryRun {
		return outcome, err
	}
	if text := question(outcome); text != "" {
		if err := confirm(cmd, text); err != nil {
			return outcome, err
		}
	}
	return work(request)
}

// outcomeReport says what was done, or in a dry run what would be.
func outcomeReport(request engine.Request, done, wouldDo, what string, details object) report {
	if request.Options.DryRun {
		done = wouldDo
	}
	details["product"], details["dry_run"] = request.Store.URI(), request.Options.DryRun
	return sentenceReport(details, "%s %s.", done, what)
}

func listVersionsCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use: "list", Short: "List the versions that can be read, oldest first",
		Example: "  firecube versions list -p obs.delta",
	}
	return a.maintains(cmd, "", func(request engine.Request, _ []string) (report, error) {
		versions, err := engine.Versions(cmd.Context(), request)
		result := report{header: []string{"VERSION", "TIME", "TAGS", "CHANGE"}}
		listed := []contract.Version{}
		for _, version := range versions {
			version.Tags = append([]string{}, version.Tags...)
			listed = append(listed, version)
			made, tags := timeText(version.Time), strings.Join(version.Tags, ",")
			result.rows = append(result.rows, []string{version.ID, made, tags, version.Message})
		}
		result.json = object{"product": request.Store.URI(), "versions": listed}
		return result, err
	})
}

func tagCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use: "tag NAME", Short: "Name a version, which keeps it from expiring", Args: cobra.ExactArgs(1),
		Example: "  firecube versions tag -p obs.delta paper-2024 --version 12\n" +
			"  firecube versions tag -p obs.delta paper-2024 --delete",
	}
	id := cmd.Flags().String("version", "", "the `ID` of the version (default the current one)")
	remove := cmd.Flags().Bool("delete", false, "remove the tag, so that its version can expire")
	cmd.MarkFlagsMutuallyExclusive("version", "delete")
	cmd.Flags().Bool("dry-run", false, "say what would be done, and change nothing")
	addConfirmation(cmd)
	return a.maintains(cmd, "", func(request engine.Request, args []string) (report, error) {
		name, done, wouldDo := args[0], "Added", "Would add"
		work := func(r engine.Request) (contract.Version, error) { return engine.Tag(cmd.Context(), r, name, *id) }
		question := func(contract.Version) string { return "" }
		if *remove {
			done, wouldDo = "Removed", "Would remove"
			work = func(r engine.Request) (contract.Version, error) { return engine.Untag(cmd.Context(), r, name) }
			question = func(version contract.Version) string {
				return fmt.Sprintf("Remove the tag %s, so that version %s can expire?", name, version.ID)
			}
		}
		version, err := askFirst(cmd, request, work, question)
		what := fmt.Sprintf("the tag %s of version %s", name, version.ID)
		return outcomeReport(request, done, wouldDo, what, object{"tag": name, "version": version.ID}), err
	})
}

func rollbackCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use: "rollback", Short: "Make an earlier version the current one",
		Long: "Make a new version that equals an earlier one. `ingest --resume` then takes the later items again.",
		Example: "  firecube versions rollback -p obs.delta --to 12 --dry-run\n" +
			"  firecube versions rollback -p obs.delta --to paper-2024 -y",
	}
	to := requiredFlag(cmd, "to", "", "the `ID` or tag of the version")
	cmd.Flags().Bool("dry-run", false, "say what would be done, and change nothing")
	addConfirmation(cmd)
	return a.maintains(cmd, "", func(request engine.Request, _ []string) (report, error) {
		if *to == "" {
			return report{}, usagef("--to is empty; `firecube versions list` shows the versions")
		}
		work := func(r engine.Request) (engine.Reversal, error) { return engine.Rollback(cmd.Context(), r, *to) }
		reversal, err := askFirst(cmd, request, work, func(reversal engine.Reversal) string {
			if reversal.Current {
				return ""
			}
			return "Go back " + describeReversal(reversal) + "?"
		})
		details := object{"to": reversal.To.ID, "items_removed": reversal.Removed, "items_restored": reversal.Restored}
		if reversal.Current {
			return outcomeReport(request, "Version", "Version", reversal.To.ID+" is the current one", details), err
		}
		return outcomeReport(request, "Went back", "Would go back", describeReversal(reversal), details), err
	})
}

func describeReversal(reversal engine.Reversal) string {
	var effects []string
	if reversal.Removed > 0 {
		effects = append(effects, fmt.Sprintf("removing %d ingested since", reversal.Removed))
	}
	if reversal.Restored > 0 {
		effects = append(effects, fmt.Sprintf("restoring %d changed or deleted since", reversal.Restored))
	}
	goal := fmt.Sprintf("to version %s of %s with its %s",
		reversal.To.ID, timeText(reversal.To.Time), count(reversal.Items, "item"))
	if len(effects) == 0 {
		return goal
	}
	return goal + ", " + strings.Join(effects, " and ")
}

func expireCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use: "expire", Short: "Give up old versions, and free their storage",
		Long: "Give up the versions that were replaced longer ago than --older-than, and delete what no other " +
			"version needs.\nThe current version and those with a tag stay.",
		Example: "  firecube versions expire -p obs.delta --older-than 30d --dry-run",
	}
	var age period.Age
	cmd.Flags().Var(&age, "older-than", "how long a replaced version stays readable, such as 30d or 12h")
	_ = cmd.MarkFlagRequired("older-than")
	cmd.Flags().Bool("dry-run", false, "count, and delete nothing")
	addConfirmation(cmd)
	return a.maintains(cmd, "", func(request engine.Request, _ []string) (report, error) {
		cutoff := time.Now().Add(-time.Duration(age))
		work := func(r engine.Request) (engine.Expiry, error) { return engine.Expire(cmd.Context(), r, cutoff) }
		expiry, err := askFirst(cmd, request, work, func(expiry engine.Expiry) string {
			if len(expiry.Versions) == 0 && expiry.Objects == 0 {
				return ""
			}
			return "Expire " + describeExpiry(expiry) + "? This cannot be undone."
		})
		ids := []string{}
		for _, version := range expiry.Versions {
			ids = append(ids, version.ID)
		}
		details := object{"versions": ids, "objects": expiry.Objects, "bytes": expiry.Bytes}
		return outcomeReport(request, "Expired", "Would expire", describeExpiry(expiry), details), err
	})
}

func describeExpiry(expiry engine.Expiry) string {
	return fmt.Sprintf("%s, freeing %s in %s", count(len(expiry.Versions), "version"),
		size(expiry.Bytes), count(expiry.Objects, "object"))
}
