package cli

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/firecube/firecube/cmd/cli/internal/optionflag"
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/ingestor/external"
	"github.com/firecube/firecube/ingestor/host"
	"github.com/firecube/firecube/ingestor/pipeline"
)

// addOptionFlags gives the command that the arguments call a flag for each option, if it takes --option.
// Which options there are depends on the product, so this comes before cobra reads the arguments.
func addOptionFlags(root *cobra.Command, args []string) {
	aboutAnother := []string{"help", cobra.ShellCompRequestCmd, cobra.ShellCompNoDescRequestCmd}
	isAboutAnother := len(args) > 0 && slices.Contains(aboutAnother, args[0])
	if isAboutAnother {
		args = args[1:]
	}
	cmd, args, err := root.Find(args)
	if err != nil || cmd.Flags().Lookup("option") == nil {
		return
	}
	if !isAboutAnother && !slices.ContainsFunc(args, func(arg string) bool { return needsOptions(cmd, arg) }) {
		return // A run that uses none of them need not wait for a plugin to describe itself.
	}
	cmd.InitDefaultHelpFlag()
	cmd.Flags().SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		return pflag.NormalizedName(optionflag.Name(name))
	})
	sections, product := builtInSections(), ""
	if name := namedProduct(cmd, args, sections); name != "" {
		plugin, unusable := describedPlugin(name)
		if unusable == nil && plugin.Kind == ingestor.KindProduct {
			sections, product = sectionsOf(plugin), name
			cmd.Annotations = map[string]string{helpNote: commandWith(cmd, product)}
		}
		// A plugin that is missing or broken is the reason why its flags are unknown.
		cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
			return errors.Join(unusable, explainFlagError(cmd, err))
		})
	}
	for _, part := range append(sections, stepSections(args)...) {
		addSection(cmd, part, product == "")
	}
	cmd.SetUsageFunc(func(cmd *cobra.Command) error { return printGroupedUsage(cmd, product) })
}

// helpNote is the annotation of a command that holds the words whose --help lists its flags.
const helpNote = "help"

// commandWith returns the words that call a command with a reader.
func commandWith(cmd *cobra.Command, product string) string {
	if cmd.Flags().Lookup("as") != nil {
		return cmd.CommandPath() + " --as " + product
	}
	return cmd.CommandPath() + " " + product
}

// needsOptions reports whether an argument asks for help, or is a flag that the command does not have yet.
func needsOptions(cmd *cobra.Command, arg string) bool {
	flag, _, _ := strings.Cut(arg, "=")
	name, isFlag := strings.CutPrefix(flag, "--")
	return arg == "-h" || isFlag && cmd.Flags().Lookup(name) == nil
}

// describedPlugin finds a plugin without keeping its process, and leaves any warning to the command.
func describedPlugin(name string) (ingestor.Plugin, error) {
	if plugin, imported := ingestor.Lookup(name); imported {
		return plugin, nil
	}
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.DiscardHandler))
	found, err := external.Find(name)
	if err != nil {
		return ingestor.Plugin{}, err
	}
	return found.Describe()
}

// section is the options of one part of a run, and their title in the help.
type section struct {
	title   string
	options []host.Option
}

// addSection leaves a flag that the command has already as it is. Its namesake is still an --option.
func addSection(cmd *cobra.Command, part section, isHidden bool) {
	give := cmd.Flags().Lookup("option").Value.Set
	for _, option := range part.options {
		flag := optionflag.New(option, give)
		if cmd.Flags().Lookup(flag.Name) != nil {
			continue
		}
		flag.Hidden, flag.Annotations = isHidden, map[string][]string{titleNote: {part.title}}
		cmd.Flags().AddFlag(flag)
		if len(option.Choices) > 0 {
			choices := cobra.FixedCompletions(option.Choices, cobra.ShellCompDirectiveNoFileComp)
			_ = cmd.RegisterFlagCompletionFunc(flag.Name, choices) // The flag is there, and has no completion yet.
		}
	}
}

// sectionsOf lists the options of a run of a product, with the product's own first.
func sectionsOf(plugin ingestor.Plugin) []section {
	product := plugin.New()
	sections := []section{
		{title: readingTitle, options: host.DescribeOptions(product)},
		{title: valuesTitle, options: host.DescribeOptions(pipeline.StageOptions(product))},
		{title: runningTitle, options: host.DescribeOptions(&engine.Options{}, &pipeline.Options{})},
	}
	gives := host.AbilitiesOf(product).Gives
	for _, format := range pipeline.Formats() {
		if output, _ := contract.OutputNamed(format); output.Takes(gives) {
			options := host.DescribeOptions(output.New(nil))
			sections = append(sections, section{title: outputTitle(format), options: options})
		}
	}
	return sections
}

// builtInSections are for a command that has yet to find its product. The run refuses what that one lacks.
func builtInSections() (all []section) {
	for _, plugin := range ingestor.Plugins() {
		if plugin.Kind == ingestor.KindProduct {
			all = append(all, sectionsOf(plugin)...)
		}
	}
	return all
}

// stepSections lists the options of each plugin that the arguments address, as in --subset.ranges.
func stepSections(args []string) (sections []section) {
	for _, arg := range args {
		flag, _, _ := strings.Cut(arg, "=")
		name, _, isDotted := strings.Cut(flag, ".")
		name, isFlag := strings.CutPrefix(name, "--")
		if !isFlag || !isDotted {
			continue
		}
		plugin, err := describedPlugin(strings.ReplaceAll(name, "-", "_"))
		if err != nil {
			plugin, err = describedPlugin(name)
		}
		if err != nil {
			continue // The flag is then unknown.
		}
		options := host.DescribeOptions(plugin.New())
		for i := range options {
			options[i].Name = plugin.Name + "." + options[i].Name
		}
		sections = append(sections, section{title: pluginsTitle, options: options})
	}
	return sections
}

// namedProduct reads the arguments only to find the product's name, which is "" if they have none.
// The sections say which flags take a value.
func namedProduct(cmd *cobra.Command, args []string, sections []section) string {
	trial := pflag.NewFlagSet("", pflag.ContinueOnError)
	trial.ParseErrorsAllowlist.UnknownFlags = true
	trial.SetNormalizeFunc(cmd.Flags().GetNormalizeFunc())
	mirror := func(flag *pflag.Flag) {
		if trial.Lookup(flag.Name) == nil {
			trial.StringP(flag.Name, flag.Shorthand, "", "")
			trial.Lookup(flag.Name).NoOptDefVal = flag.NoOptDefVal
		}
	}
	cmd.Flags().VisitAll(mirror)
	for _, part := range sections {
		for _, option := range part.options {
			mirror(optionflag.New(option, nil))
		}
	}
	_ = trial.Parse(args) // Cobra reports any fault.
	if cmd.Flags().Lookup("as") != nil {
		return trial.Lookup("as").Value.String()
	}
	return trial.Arg(0)
}

// explainFlagError adds the nearest flag to an unknown one, and keeps a value that may be secret out of the error.
func explainFlagError(cmd *cobra.Command, err error) error {
	invalid, isInvalid := errors.AsType[*pflag.InvalidValueError](err)
	if isInvalid && invalid.GetFlag().Annotations[titleNote] != nil {
		return fmt.Errorf("--%s: %w", invalid.GetFlag().Name, invalid.Unwrap())
	}
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok || unknown.GetSpecifiedShortnames() != "" {
		return err
	}
	var names []string
	cmd.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	if nearest, isClose := ingestor.Nearest(unknown.GetSpecifiedName(), names); isClose {
		return fmt.Errorf("%w; did you mean --%s?", err, nearest) //nolint:staticcheck // It is a question to the user.
	}
	return err
}

// ingestWords returns a function that spells an option of a product as `ingest` takes it.
func ingestWords(product string) func(key, text string) []string {
	root := newRoot(&app{})
	args := []string{"ingest", product, "--help"}
	addOptionFlags(root, args)
	ingest, _, _ := root.Find(args)
	return func(key, text string) []string { return optionflag.Words(ingest.Flags().Lookup(key), key, text) }
}
