package cli

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
)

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
