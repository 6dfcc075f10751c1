package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/firecube/firecube/ingestor/engine"
	"github.com/firecube/firecube/ingestor/host"
	"github.com/firecube/firecube/ingestor/telemetry"
)

func ingestCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "ingest [READER] -i INPUT -t TARGET",
		Short: "Read files into a Zarr cube or a Parquet dataset",
		Long: "Read files into a Zarr cube or a Parquet dataset, creating or extending it.\n" +
			"If no reader is named, the files say which one they need.\n\n" +
			"Readers: " + strings.Join(productNames(), ", ") + ",\nand any plugin that is installed.",
		Example: `  firecube ingest -i ./files -t cube.zarr
  firecube ingest netcdf -i ./files -t s3://bucket/cube.zarr --resume
  firecube ingest netcdf -i ./files -t cube.zarr --variables t2m,tp --units t2m=degC --time-step 1h
  firecube ingest csv -i './stations/*.csv' -t obs.parquet --watch`,
	}
	f := addIngestFlags(cmd)
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return nil
		}
		return oneReader(cmd, args)
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			product, err := a.findProduct(cmd.Context(), f.runFlags)
			if err != nil {
				return err
			}
			args = []string{product}
		}
		if f.listsOptions {
			return f.showOptions(cmd, args[0])
		}
		request, err := f.ingestRequest(a, cmd, args[0])
		if err != nil {
			return err
		}
		// By default a closed pipe, as after `| head`, would kill the run at its next log line.
		signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
		if f.watch {
			return a.watch(cmd, request, f.metrics, f.interval)
		}
		err = a.ingest(cmd, request, f.metrics)
		if failed, ok := errors.AsType[itemsError](err); ok && isTerminal(os.Stderr) {
			return errors.New(failed.summary) // The causes are on the screen already.
		}
		return err
	}
	return cmd
}

type ingestFlags struct {
	*runFlags
	slots                                      *slotFlags
	metrics                                    *telemetry.Settings
	resume, force, dryRun, watch, listsOptions bool
	interval                                   time.Duration
}

func addIngestFlags(cmd *cobra.Command) *ingestFlags {
	f := &ingestFlags{runFlags: addRunFlags(cmd), slots: addSlotFlags(cmd), metrics: addMetricsFlags(cmd)}
	flags := cmd.Flags()
	flags.BoolVar(&f.resume, "resume", false, "skip what is already ingested, and recover from a run that died")
	flags.BoolVar(&f.force, "force-reingest", false,
		"write the items again, replacing what is stored for them or at their times")
	flags.BoolVar(&f.dryRun, "dry-run", false, "print the plan and write nothing")
	flags.BoolVar(&f.listsOptions, "show-options", false, "list the reader's options")
	flags.BoolVar(&f.watch, "watch", false, "resume, then keep taking new items until stopped")
	flags.DurationVar(&f.interval, "watch-interval", 5*time.Second, "how often --watch looks")
	addConfirmation(cmd)
	return f
}

func (f *ingestFlags) ingestRequest(a *app, cmd *cobra.Command, product string) (engine.Request, error) {
	unread := f.followDelta(cmd.Context(), a)
	request, err := f.request(a, cmd, product)
	if err = cmp.Or(err, unread); err != nil {
		return request, err
	}
	o := &request.Options
	o.Resume = o.Resume || f.resume
	o.Force = o.Force || f.force
	o.DryRun = o.DryRun || f.dryRun
	switch {
	case !hasInputs(request):
		return request, usagef("give the files to read with -i")
	case f.watch && f.interval <= 0:
		return request, usagef("--watch-interval must be more than 0, as in 5s")
	case f.watch && o.DryRun:
		return request, usagef("a dry run does not go with --watch")
	}
	request.Slots, err = f.slots.resolve()
	return request, err
}

func findsOwnItems(request engine.Request) bool {
	return host.AbilitiesOf(request.Product).Discover != nil
}

func hasInputs(request engine.Request) bool { return len(request.Inputs) > 0 || findsOwnItems(request) }

func addMetricsFlags(cmd *cobra.Command) *telemetry.Settings {
	settings := &telemetry.Settings{}
	cmd.Flags().StringVar(&settings.MetricsListen, "metrics-listen", "",
		"serve Prometheus metrics at this `ADDRESS`, such as 127.0.0.1:9464")
	cmd.Flags().StringVar(&settings.MetricsFile, "metrics-file", "",
		"write Prometheus metrics to this `FILE`, for node_exporter's textfile collector")
	return settings
}

// record gives a request its recorder, which the caller closes.
func (a *app) record(cmd *cobra.Command, request *engine.Request, flags *telemetry.Settings) (err error) {
	settings := telemetry.Settings{
		PushgatewayURL: a.config.Metrics.PushgatewayURL, MetricsListen: flags.MetricsListen,
		MetricsFile: cmp.Or(flags.MetricsFile, os.Getenv("FIRECUBE_METRICS_FILE")),
	}
	if request.Options.DryRun {
		settings = telemetry.Settings{}
	}
	request.Recorder, err = telemetry.NewRecorder(cmd.Context(), settings, request.Labels(), a.logger)
	return err
}

// ingest carries out one run and prints its result.
func (a *app) ingest(cmd *cobra.Command, request engine.Request, metrics *telemetry.Settings) error {
	if err := a.record(cmd, &request, metrics); err != nil {
		return err
	}
	defer request.Recorder.Close()
	request.Confirm = func(question string) error { return confirm(cmd, question) }
	result, err := engine.Ingest(cmd.Context(), request)
	if err != nil && result.Items > 0 && isTerminal(os.Stdout) {
		_ = printResult(cmd, result, nil) // what was committed before the failure stays
	}
	if err != nil {
		return err
	}
	if request.Options.DryRun {
		err = printPlan(cmd, result)
	} else {
		err = printResult(cmd, result, a.openingLines(result))
	}
	if err != nil || len(result.Failed) == 0 {
		return err
	}
	return failureOf(result)
}

func (a *app) watch(
	cmd *cobra.Command, request engine.Request, metrics *telemetry.Settings, interval time.Duration,
) error {
	if err := a.record(cmd, &request, metrics); err != nil {
		return err
	}
	defer request.Recorder.Close()
	if a.progress != nil {
		fmt.Fprintf(cmd.ErrOrStderr(), "Watching for new items every %s; Ctrl-C stops.\n", interval)
	}
	request.Confirm = func(question string) error { return confirm(cmd, question) }
	return engine.Watch(cmd.Context(), request, interval, func(result *engine.Result) {
		_ = printResult(cmd, result, nil) // a closed pipe is no reason to stop ingesting
	})
}
