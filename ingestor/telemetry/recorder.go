package telemetry

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
)

// exportTimeout is all that a collector that does not answer can cost.
const exportTimeout = 1500 * time.Millisecond

// Settings say where telemetry goes, beyond what the environment says.
type Settings struct {
	PushgatewayURL string
	// MetricsFile is rewritten in Prometheus's text format.
	MetricsFile string
	// MetricsListen is an address at which /metrics is served.
	MetricsListen string
}

// Labels identify a product's runs in every metric.
type Labels struct {
	Plugin, Product, OutputFormat, WriteMode string
}

// Recorder collects metrics and spans. Its zero value exports nothing.
type Recorder struct {
	settings Settings
	labels   Labels
	logger   *slog.Logger
	metrics  metrics
	traces   *sdktrace.TracerProvider
	server   *http.Server
	pushes   sync.WaitGroup
	pushing  sync.Mutex
	warned   sync.Map
}

// NewRecorder starts the exporters that the settings and the environment ask for.
func NewRecorder(ctx context.Context, settings Settings, labels Labels, logger *slog.Logger) (*Recorder, error) {
	if enabled("FIRECUBE_METRICS_DISABLED") {
		settings = Settings{}
	}
	r := &Recorder{settings: settings, labels: labels, logger: logger}
	if settings.MetricsListen != "" {
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", settings.MetricsListen)
		if err != nil {
			return nil, fmt.Errorf("cannot serve metrics: %w; give --metrics-listen a free HOST:PORT", err)
		}
		mux := http.NewServeMux()
		mux.Handle("GET /metrics", promhttp.HandlerFor(r.gatherer(nil), promhttp.HandlerOpts{}))
		r.server = &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}
		go func() { r.warn("metrics server", r.server.Serve(listener)) }()
		logger.Info("serving metrics", "address", listener.Addr().String())
	}
	r.warn("trace exporter", r.startTraces(ctx))
	return r, nil
}

// Export sends the metrics in the background, unless the last push is still under way.
func (r *Recorder) Export() {
	if r.pushing.TryLock() {
		r.pushes.Go(func() {
			defer r.pushing.Unlock()
			r.exportMetrics(context.Background())
		})
	}
}

// Close sends what is left.
func (r *Recorder) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), exportTimeout)
	defer cancel()
	var closing sync.WaitGroup
	if r.traces != nil {
		closing.Go(func() { r.warn("trace exporter", r.traces.Shutdown(ctx)) })
	}
	r.pushes.Wait()
	r.exportMetrics(ctx)
	closing.Wait()
	if r.server != nil {
		_ = r.server.Close()
	}
}

// warn reports a collector's first failure.
func (r *Recorder) warn(collector string, err error) {
	if err == nil || errors.Is(err, http.ErrServerClosed) {
		return
	}
	if _, again := r.warned.LoadOrStore(collector, true); !again {
		r.logger.Warn("telemetry was not delivered; the run goes on", "collector", collector, "error", err)
	}
}
