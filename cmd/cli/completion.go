package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/external"
	"github.com/firecube/firecube/ingestor/host"
	"github.com/firecube/firecube/ingestor/pipeline"
)

// importedNames lists the compiled-in plugins of a kind, or of all for "".
func importedNames(kind ingestor.Kind) (names []string) {
	for _, plugin := range ingestor.Plugins() {
		if kind == "" || plugin.Kind == kind {
			names = append(names, plugin.Name)
		}
	}
	return names
}

func productNames() []string { return importedNames(ingestor.KindProduct) }

// completePlugin completes a command's one argument.
func completePlugin(kind ingestor.Kind) cobra.CompletionFunc {
	return func(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return usableNames(kind), cobra.ShellCompDirectiveNoFileComp
	}
}

func addCompletions(cmd *cobra.Command, f *runFlags) {
	cmd.ValidArgsFunction = completePlugin(ingestor.KindProduct)
	complete := func(_ *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		return f.completeOption(args, typed), cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
	}
	_ = cmd.RegisterFlagCompletionFunc("option", complete)
}

// usableNames leaves out what is broken, since a shell has nowhere to say so.
func usableNames(kind ingestor.Kind) []string {
	names := importedNames(kind)
	installed, _ := external.Discover()
	for _, found := range installed {
		if found.Excluded != "" {
			continue
		}
		if plugin, err := found.Describe(); err == nil && (kind == "" || plugin.Kind == kind) {
			names = append(names, plugin.Name)
		}
	}
	return names
}

func (f *runFlags) completeOption(args []string, typed string) (completions []string) {
	if len(args) == 0 {
		return nil
	}
	configurable, err := pipeline.Configurable(args[0], f.outputAs)
	if err != nil {
		return nil
	}
	key, _, hasKey := strings.Cut(typed, "=")
	for _, option := range host.DescribeOptions(configurable...) {
		if !hasKey && strings.HasPrefix(option.Name, key) {
			completions = append(completions, cobra.CompletionWithDesc(option.Name+"=", option.Help))
		}
		if hasKey && option.Name == key {
			for _, choice := range valuesOf(option) {
				completions = append(completions, key+"="+choice)
			}
		}
	}
	return completions
}

func valuesOf(option host.Option) []string {
	switch kind := ingestor.Kind(option.Name); {
	case option.Type == "bool":
		return []string{"true", "false"}
	case slices.Contains(pluginKinds, kind):
		return usableNames(kind)
	}
	return option.Choices
}
