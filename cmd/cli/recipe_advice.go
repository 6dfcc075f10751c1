package cli

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/firecube/firecube/cmd/cli/internal/optionflag"
	"github.com/firecube/firecube/ingestor/host"
)

// recipeKeys says what stands in a recipe for those flags of `ingest` that are not just a key of the input.
var recipeKeys = map[string]string{
	"force-reingest": "`mode: overwrite` in the output",
	"output-format":  "`format` in the output",
	"writer":         "`format` in the output",
	"target":         "`path` in the output",
	"mark-type":      "`mark_type` in the output",
	"mark-store":     "`mark_store` in the output",
	"input-data":     "`path` in the input",
	"input-filters":  "`input_filters` in the input",
	"transform":      "a step under `transform`",
	"hook":           "a step under `hooks`",
	"monitor":        "a step under `monitors`",
}

// inRecipe returns what stands in a recipe for a flag of `ingest`, or "" if nothing does.
func inRecipe(flag string) string {
	if key, isSpecial := recipeKeys[flag]; isSpecial {
		return key
	}
	key := strings.ReplaceAll(flag, "-", "_")
	if step, param, isDotted := strings.Cut(key, "."); isDotted {
		return fmt.Sprintf("`%s` in the params of the step %s", param, step)
	}
	hasFlag := func(option host.Option) bool { return optionflag.Name(option.Name) == flag }
	for _, part := range builtInSections() {
		if slices.ContainsFunc(part.options, hasFlag) {
			return fmt.Sprintf("`%s` in the input", key)
		}
	}
	return ""
}

var (
	flagName     = regexp.MustCompile(`\B--([a-z]\w*(?:[.-]\w+)*)`)
	wholeCommand = regexp.MustCompile("`firecube [^`]*`")
)

// withRecipeAdvice adds to an error how a recipe says each flag that it advises.
// Readers and templates word their advice for `ingest`, since they do not know what started the run.
func withRecipeAdvice(cmd *cobra.Command, err error) error {
	var lines []string
	for _, match := range flagName.FindAllStringSubmatch(wholeCommand.ReplaceAllString(err.Error(), ""), -1) {
		flag := match[1]
		key := inRecipe(flag)
		line := fmt.Sprintf("In a recipe, --%s is %s.", flag, key)
		if key != "" && cmd.Flags().Lookup(flag) == nil && !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	if len(lines) == 0 {
		return err
	}
	return fmt.Errorf("%w\n%s", err, strings.Join(lines, "\n"))
}

// explainRecipeFlag serves a user who has followed a warning's advice to the letter.
func explainRecipeFlag(cmd *cobra.Command, err error) error {
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok && inRecipe(unknown.GetSpecifiedName()) != "" {
		return withRecipeAdvice(cmd, err)
	}
	return explainFlagError(cmd, err)
}
