package cli

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

func requiredFlag(cmd *cobra.Command, name, shorthand, usage string) *string {
	value := cmd.Flags().StringP(name, shorthand, "", usage)
	_ = cmd.MarkFlagRequired(name)
	return value
}

// choice is a flag with a few allowed values.
type choice struct {
	value   *string
	allowed []string
}

func (c choice) String() string { return *c.value }
func (c choice) Type() string   { return strings.Join(c.allowed, "|") }

func (c choice) Set(value string) error {
	*c.value = strings.ToLower(value)
	if !slices.Contains(c.allowed, *c.value) {
		return fmt.Errorf("want one of %s", strings.Join(c.allowed, ", "))
	}
	return nil
}

// addChoice adds a flag whose default is what value holds.
func addChoice(cmd *cobra.Command, value *string, name, shorthand, usage string, allowed ...string) {
	cmd.Flags().VarP(choice{value, allowed}, name, shorthand, usage)
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(allowed, cobra.ShellCompDirectiveNoFileComp))
}

// addFormat adds -f/--format, whose default is the first of the formats.
func addFormat(cmd *cobra.Command, formats ...string) *string {
	format := formats[0]
	addChoice(cmd, &format, "format", "f", "how to print the result", formats...)
	return &format
}

const yesFlag = "yes-i-really-mean-it"

// addConfirmation adds the flag that answers confirm's question.
func addConfirmation(cmd *cobra.Command) {
	cmd.Flags().BoolP(yesFlag, "y", false, "do not ask first")
}

// confirm asks before something that cannot be undone.
func confirm(cmd *cobra.Command, question string) error {
	if yes, _ := cmd.Flags().GetBool(yesFlag); yes {
		return nil
	}
	if !isTerminal(os.Stdin) {
		return usagef("%s There is no terminal to ask at, so nothing was done; add --%s", question, yesFlag)
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "%s [y/N] ", question)
	typed := make(chan string, 1)
	go func() { // Ctrl-C ends the context, and not the read
		answer, _ := bufio.NewReader(os.Stdin).ReadString('\n')
		typed <- strings.ToLower(strings.TrimSpace(answer))
	}()
	select {
	case answer := <-typed:
		if answer == "y" || answer == "yes" {
			return nil
		}
	case <-cmd.Context().Done():
		fmt.Fprintln(cmd.ErrOrStderr())
	}
	return errors.New("nothing was done")
}
