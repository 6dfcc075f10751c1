package cli

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/firecube/firecube/cmd/cli/internal/scaffold"
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine"
	"github.com/firecube/firecube/ingestor/external"
	"github.com/firecube/firecube/ingestor/host"
)

func pluginsCommand() *cobra.Command {
	cmd := listPluginsCommand("plugins", "List, describe and create plugins")
	list := listPluginsCommand("list", "List the built-in and the installed plugins")
	cmd.AddCommand(list, describePluginCommand(), createPluginCommand())
	return cmd
}

var pluginKinds = []ingestor.Kind{
	ingestor.KindProduct, ingestor.KindTransform, ingestor.KindWriter, ingestor.KindMonitor, ingestor.KindHook,
	ingestor.KindMarkType, ingestor.KindMarkStore,
}

// kindName is what the manual calls a kind. JSON keeps the name that the protocol has.
func kindName(kind ingestor.Kind) string {
	if kind == ingestor.KindProduct {
		return "reader"
	}
	return string(kind)
}

// pluginInfo is what is shown of a plugin.
type pluginInfo struct {
	Name string        `json:"name"`
	Kind ingestor.Kind `json:"kind"`
	// Status is ok, excluded or broken; Reason says why it is not ok.
	Status  string `json:"status"`
	Reason  string `json:"reason,omitempty"`
	Summary string `json:"summary"`
	// Origin is built-in, executable or python.
	Origin     string        `json:"origin"`
	Source     string        `json:"source,omitempty"`
	Package    string        `json:"package,omitempty"`
	Version    string        `json:"version,omitempty"`
	Extensions []string      `json:"extensions,omitempty"`
	Options    []host.Option `json:"options,omitempty"`

	clash error
}

func (i pluginInfo) with(plugin ingestor.Plugin) pluginInfo {
	i.Name, i.Kind, i.Summary, i.Status = plugin.Name, plugin.Kind, plugin.Summary, "ok"
	i.Extensions = slices.Concat(plugin.Extensions, plugin.Folders)
	i.Options = host.DescribeOptions(plugin.New())
	for n := range i.Options {
		if i.Options[n].Secret && i.Options[n].Default != "" {
			i.Options[n].Default = "***"
		}
	}
	return i
}

func builtInInfo(plugin ingestor.Plugin) pluginInfo {
	return pluginInfo{Origin: "built-in", Version: engine.Version()}.with(plugin)
}

func foundInfo(found external.Found, all []external.Found) pluginInfo {
	info := pluginInfo{
		Name: found.Name, Origin: "executable", Source: found.Source(), Package: found.Package, Version: found.Version,
	}
	if found.EntryPoint != "" {
		info.Origin = "python"
	}
	if found.Excluded != "" {
		info.Status, info.Reason = "excluded", "excluded by "+found.Excluded
		return info
	}
	if err := found.Clash(all); err != nil {
		info.Status, info.Reason, info.clash = "broken", err.Error(), err
		return info
	}
	plugin, err := found.Describe()
	if err != nil {
		info.Status, info.Reason = "broken", err.Error()
		return info
	}
	return info.with(plugin)
}

func listPluginsCommand(use, short string) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, Example: "  firecube plugins list --format json"}
	format := addFormat(cmd, "table", "json")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		infos, err := listPlugins()
		if err != nil {
			return err
		}
		result := report{json: infos, header: []string{"NAME", "KIND", "ORIGIN", "STATUS", "SUMMARY"}}
		for i, info := range infos {
			infos[i].Options = nil // `plugins describe` shows them.
			headline, _, _ := strings.Cut(info.Reason, "\n")
			row := []string{info.Name, kindName(info.Kind), info.Origin, info.Status, cmp.Or(headline, info.Summary)}
			result.rows = append(result.rows, row)
			result.fault = errors.Join(result.fault, info.clash)
			if info.Status == "broken" && info.clash == nil {
				slog.Warn("a plugin is broken", "name", info.Name, "reason", info.Reason)
			}
		}
		return result.print(cmd, *format)
	}
	return cmd
}

func listPlugins() ([]pluginInfo, error) {
	all, err := external.Discover()
	if err != nil {
		return nil, err
	}
	infos := make([]pluginInfo, len(all))
	var describing errgroup.Group
	describing.SetLimit(runtime.GOMAXPROCS(0))
	for i, found := range all {
		describing.Go(func() error { infos[i] = foundInfo(found, all); return nil })
	}
	err = describing.Wait()
	for _, plugin := range ingestor.Plugins() {
		infos = append(infos, builtInInfo(plugin))
	}
	kinds := append(slices.Clone(pluginKinds), "") // a broken plugin has none
	slices.SortFunc(infos, func(a, b pluginInfo) int {
		return cmp.Or(slices.Index(kinds, a.Kind)-slices.Index(kinds, b.Kind), cmp.Compare(a.Name, b.Name))
	})
	return infos, err
}

func describePluginCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "describe NAME", Short: "Show what a plugin is, where it comes from, and its settings",
		Args: cobra.ExactArgs(1), ValidArgsFunction: completePlugin(""), Example: "  firecube plugins describe subset",
	}
	format := addFormat(cmd, "table", "json")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		info, err := describePlugin(args[0])
		if err != nil {
			return err
		}
		if *format == "json" {
			return printJSON(cmd, info)
		}
		facts := slices.DeleteFunc([][]string{
			{"name", info.Name}, {"kind", kindName(info.Kind)}, {"summary", info.Summary}, {"origin", info.Origin},
			{"source", info.Source}, {"version", info.Version}, {"reads", strings.Join(info.Extensions, " ")},
		}, func(fact []string) bool { return fact[1] == "" })
		if err := printTable(cmd, nil, facts); err != nil || len(info.Options) == 0 {
			return err
		}
		fmt.Fprintln(cmd.OutOrStdout())
		return printOptions(cmd, info.Options)
	}
	return cmd
}

func describePlugin(name string) (pluginInfo, error) {
	if plugin, imported := ingestor.Lookup(name); imported {
		return builtInInfo(plugin), nil
	}
	found, err := external.Find(name)
	if err != nil {
		return pluginInfo{}, err
	}
	info := foundInfo(found, nil)
	if info.Reason != "" {
		return info, errors.New(info.Reason)
	}
	return info, nil
}

func createPluginCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "create NAME", Short: "Start a plugin: a project with a test and a sample, which works as it is",
		Args:    cobra.ExactArgs(1),
		Example: "  firecube plugins create radar --template zarr --language python --target-dir radar",
	}
	project := scaffold.Project{Template: "zarr", Language: "python"}
	addChoice(cmd, &project.Template, "template", "",
		"what the plugin gives: datasets, writes into a declared cube, tables, or changed data", scaffold.Templates...)
	addChoice(cmd, &project.Language, "language", "", "the plugin's language", scaffold.Languages...)
	target := cmd.Flags().String("target-dir", "",
		"the project's folder, which is new or empty (default ./firecube-plugin-NAME)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		project.Name = args[0]
		if err := project.Check(); err != nil {
			return usageError{err}
		}
		folder := cmp.Or(*target, project.Package())
		if err := project.Create(folder); err != nil {
			return err
		}
		commands := strings.Join(project.Commands(), "\n  ")
		_, err := fmt.Fprintf(cmd.OutOrStdout(), "Created %s. Go there, and:\n\n  %s\n", folder, commands)
		return err
	}
	return cmd
}
