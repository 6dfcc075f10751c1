// Package cli is the firecube command line. A team's own binary imports its plugins and calls Main.
// The standard templates come with this package. The cloud drivers do not, since they are slow to compile.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"strconv"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/firecube/firecube/cmd/cli/internal/optionflag"
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine"
	"github.com/firecube/firecube/ingestor/engine/config"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/ingestor/engine/source"
	"github.com/firecube/firecube/ingestor/external"
	"github.com/firecube/firecube/ingestor/host"
	"github.com/firecube/firecube/ingestor/telemetry"
)

// The exit codes.
const (
	exitFailure = 1
	exitUsage   = 2
)

// Main runs the command that the process was given, and exits.
func Main() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		paceCollector(0)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	os.Exit(execute(ctx, os.Args[1:]))
}

// app is what all commands share. config and logger are set before a command runs.
type app struct {
	configFile   string
	anonymous    bool
	publicInputs bool
	config       *config.Config
	logger       *slog.Logger
	// progress is nil unless standard error is a terminal.
	progress *telemetry.Progress
}

func newRoot(a *app) *cobra.Command {
	root := &cobra.Command{
		Use:   "firecube",
		Short: "Turn scientific files into Zarr cubes and Parquet datasets, and keep them growing",
		Example: `  firecube ingest -i ./files -t cube.zarr
  firecube ingest csv -i ./stations -t s3://bucket/obs.parquet --resume
  firecube inspect cube.zarr`,
		Version:       engine.Version(),
		SilenceErrors: true, SilenceUsage: true,
	}
	root.PersistentFlags().StringVar(&a.configFile, "config-file", "",
		"config.toml to read (default ~/.config/firecube/config.toml)")
	root.PersistentFlags().BoolVar(&a.anonymous, "storage-anonymous", false, "reach object stores with no credentials")
	root.PersistentFlags().BoolVar(&a.publicInputs, "input-anonymous", false,
		"reach the buckets of inputs with no credentials, and the target with its own")
	root.AddCommand(
		ingestCommand(a), inspectCommand(a), runCommand(a), validateCommand(a), pluginsCommand(),
		checkCommand(a), versionsCommand(a),
		group("zarr", "Prepare, check and adopt Zarr cubes",
			zarrPreallocateCommand(a), zarrSlotsCommand(a), zarrValidateCommand(a), zarrAdoptCommand(a),
		),
		group("parquet", "Check and tidy Parquet datasets",
			parquetValidateCommand(a), parquetConsolidateCommand(a), parquetRepairCommand(a),
		),
		group("chunks", "Look at and maintain a product's log of runs, spans and claims",
			listSpansCommand(a), deleteSpanCommand(a), snapshotsCommand(a),
			group("runs", "List runs, and abandon dead ones", listRunsCommand(a), abandonCommand(a)),
			group("claims", "List and clear the claims of runs that have not ended",
				listClaimsCommand(a), clearClaimsCommand(a),
			),
		),
		group("catalog", "Describe a product for Intake or STAC", intakeCommand(a), stacCommand(a)),
		group("archive", "Pack a product into one file, and restore it",
			archiveCreateCommand(a), archiveRestoreCommand(a),
		),
	)
	root.SetFlagErrorFunc(explainFlagError)
	a.prepare(root)
	return root
}

// group is a command that only holds others.
func group(name, short string, children ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: short}
	cmd.AddCommand(children...)
	return cmd
}

// noSubcommand refuses the arguments of a group, since cobra has found no command of that name.
func noSubcommand(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	var names []string
	for _, child := range cmd.Commands() {
		names = append(names, child.Name())
	}
	return fmt.Errorf("unknown command %q for %q%s", args[0], cmd.CommandPath(), ingestor.DidYouMean(args[0], names))
}

// prepare gives every command what they all need: set-up before it runs, errors
// of its own work marked as failures, and for a group the examples of its commands.
func (a *app) prepare(cmd *cobra.Command) {
	for _, child := range cmd.Commands() {
		a.prepare(child)
	}
	if cmd.Example == "" && cmd.HasSubCommands() {
		cmd.Example = cmd.Commands()[0].Example
	}
	work := cmd.RunE
	if work == nil {
		if cmd.HasParent() { // cobra would take an unknown subcommand for a success
			cmd.Args, cmd.RunE = noSubcommand, func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
		}
		return
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		defer func() {
			if err != nil {
				err = commandError{err}
			}
		}()
		defer contract.Recover(&err)
		if err := a.setUp(); err != nil {
			return err
		}
		// Any command that reads a virtual cube reads the files to which it refers.
		files := source.New(a.config.Storage, "")
		defer files.Close()
		cmd.SetContext(ingestor.WithFiles(cmd.Context(), files))
		return work(cmd, args)
	}
}

func (a *app) setUp() (err error) {
	var logs io.Writer = os.Stderr
	if isTerminal(os.Stderr) {
		a.progress = telemetry.NewProgress(os.Stderr)
		logs = a.progress
	}
	if a.logger, err = telemetry.NewLogger(logs, isTerminal(os.Stderr)); err != nil {
		return usageError{err}
	}
	slog.SetDefault(a.logger)
	if a.config, err = config.Load(a.configFile); err != nil {
		return usageError{err}
	}
	a.config.Storage.Anonymous = a.config.Storage.Anonymous || a.anonymous
	a.config.Storage.Inputs.Anonymous = a.config.Storage.Inputs.Anonymous || a.publicInputs
	return nil
}

// commandError comes from a command's work; any other error is cobra's, about the command line.
type commandError struct{ error }

func (e commandError) Unwrap() error { return e.error }

// usageError is a fault in how a command was called.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

func execute(ctx context.Context, args []string) int {
	defer external.StopAll()
	root := newRoot(&app{})
	addOptionFlags(root, args)
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	// Secrets are masked first, since one that is respelled would no longer be found.
	message := telemetry.ForPeople(err.Error(), isTerminal(os.Stderr))
	var blamed string
	if fault, found := errors.AsType[*ingestor.ItemError](err); found {
		blamed = fault.Item.Title()
	}
	fmt.Fprintln(os.Stderr, "firecube:", optionflag.Respell(message, blamed, cmd.Flags()))
	if _, ran := errors.AsType[commandError](err); !ran {
		fmt.Fprintf(os.Stderr, "See `%s --help`.\n", cmp.Or(cmd.Annotations[helpNote], cmd.CommandPath()))
		return exitUsage
	}
	_, badUsage := errors.AsType[usageError](err)
	if _, badOption := errors.AsType[*host.OptionError](err); badUsage || badOption {
		return exitUsage
	}
	return exitFailure
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// terminalWidth is COLUMNS, or else the width of standard output. It is 0 for a pipe.
func terminalWidth() int {
	if width, err := strconv.Atoi(os.Getenv("COLUMNS")); err == nil && width > 0 {
		return width
	}
	width, _, err := term.GetSize(int(os.Stdout.Fd()))
	if err != nil {
		return 0
	}
	return width
}
