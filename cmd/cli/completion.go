package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/external"
	"github.com/firecube/firecube/ingestor/host"
	"github.com/firecube/firecube/ingestor/pipeline"
)

// productNames lists the imported products.
func productNames() (names []string) {
	for _, plugin := range ingestor.Plugins() {
		if plugin.Kind == ingestor.KindProduct {
			names = append(names, plugin.Name)
		}
	}
	return names
}

func addCompletions(cmd *cobra.Command, f *runFlags) {
	cmd.ValidArgsFunction = func(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return append(productNames(), installedProducts()...), cobra.ShellCompDirectiveNoFileComp
	}
	_ = cmd.RegisterFlagCompletionFunc("option", func(_ *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		return f.completeOption(args, typed), cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
	})
}

// installedProducts leaves out what is broken, since a shell has nowhere to say so.
func installedProducts() (names []string) {
	installed, _ := external.Discover()
	for _, found := range installed {
		if found.Excluded != "" {
			continue
		}
		if plugin, err := found.Describe(); err == nil && plugin.Kind == ingestor.KindProduct {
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
			for _, choice := range option.Choices {
				completions = append(completions, key+"="+choice)
			}
		}
	}
	return completions
}
