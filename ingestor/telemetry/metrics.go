package telemetry

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"os"
	"strings"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/push"
	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

// maxMetrics bounds what a plugin that makes up names can cost.
const maxMetrics = 1000

// NewestData names the gauge of a product's latest data time, on which alerts about stale
// products rest. A run that fails early does not know it, and must leave the last value standing.
const NewestData = "newest_data_timestamp_seconds"

const namePrefix = "firecube_"

// metrics are values by name. As in Python Firecube, a name that ends in _total is a counter.
type metrics struct {
	sync.Mutex
	values map[string]float64
	runID  string
}

// Count adds to the counter firecube_NAME_total.
func (r *Recorder) Count(name string, delta float64) {
	if delta >= 0 {
		r.metrics.update(strings.TrimSuffix(name, "_total")+"_total", func(old float64) float64 { return old + delta })
	}
}

// Gauge sets the gauge firecube_NAME.
func (r *Recorder) Gauge(name string, value float64) {
	r.metrics.update(strings.TrimSuffix(name, "_total"), func(float64) float64 { return value })
}

// SetRun names the run, for FIRECUBE_METRICS_INCLUDE_RUN_ID_LABEL.
func (r *Recorder) SetRun(id string) {
	r.metrics.Lock()
	defer r.metrics.Unlock()
	r.metrics.runID = id
}

func (m *metrics) update(name string, change func(float64) float64) {
	name = model.EscapeName(namePrefix+Mask(name), model.UnderscoreEscaping)
	m.Lock()
	defer m.Unlock()
	if m.values == nil {
		m.values = map[string]float64{}
	}
	if old, known := m.values[name]; known || len(m.values) < maxMetrics {
		m.values[name] = change(old)
	}
}

func (m *metrics) has(name string) bool {
	m.Lock()
	defer m.Unlock()
	_, known := m.values[namePrefix+name]
	return known
}

func (r *Recorder) labelValues() prometheus.Labels {
	labels := prometheus.Labels{
		"plugin": r.labels.Plugin, "product": r.labels.Product,
		"output_format": r.labels.OutputFormat, "write_mode": r.labels.WriteMode,
	}
	if enabled("FIRECUBE_METRICS_INCLUDE_RUN_ID_LABEL") {
		r.metrics.Lock()
		defer r.metrics.Unlock()
		labels["run_id"] = r.metrics.runID
	}
	return labels
}

// gatherer leaves out the labels that a Pushgateway adds from the grouping key.
func (r *Recorder) gatherer(grouping map[string]string) prometheus.Gatherer {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collector{r, grouping})
	return registry
}

type collector struct {
	recorder *Recorder
	grouping map[string]string
}

// Describe names nothing, since plugins add metrics as they go.
func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(out chan<- prometheus.Metric) {
	if peak, known := peakMemory(); known {
		c.recorder.Gauge("process_memory_peak_rss_bytes", peak)
	}
	labels := c.recorder.labelValues()
	maps.DeleteFunc(labels, func(name, _ string) bool { _, grouped := c.grouping[name]; return grouped })
	c.recorder.metrics.Lock()
	values := maps.Clone(c.recorder.metrics.values)
	c.recorder.metrics.Unlock()
	for name, value := range values {
		kind := prometheus.GaugeValue
		if strings.HasSuffix(name, "_total") {
			kind = prometheus.CounterValue
		}
		help := strings.ReplaceAll(strings.TrimPrefix(name, namePrefix), "_", " ")
		metric, err := prometheus.NewConstMetric(prometheus.NewDesc(name, help, nil, labels), kind, value)
		if err == nil {
			out <- metric
		}
	}
}

func (r *Recorder) exportMetrics(ctx context.Context) {
	if r.settings.MetricsFile != "" {
		r.warn("metrics file", r.writeFile())
	}
	if r.settings.PushgatewayURL == "" {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, exportTimeout)
	defer cancel()
	grouping := r.groupingKey()
	job := cmp.Or(os.Getenv("FIRECUBE_PUSHGATEWAY_JOB"), "firecube")
	pusher := push.New(r.settings.PushgatewayURL, job).Gatherer(r.gatherer(grouping))
	for name, value := range grouping {
		pusher.Grouping(name, value)
	}
	// A push replaces the whole group, and an addition only the metrics that it names.
	send := pusher.AddContext
	if r.metrics.has(NewestData) {
		send = pusher.PushContext
	}
	r.warn("pushgateway", send(ctx))
}

func (r *Recorder) writeFile() error {
	gatherers := prometheus.Gatherers{r.gatherer(nil)}
	if !r.metrics.has(NewestData) {
		gatherers = append(gatherers, prometheus.GathererFunc(r.newestDataInFile))
	}
	return prometheus.WriteToTextfile(r.settings.MetricsFile, gatherers)
}

// newestDataInFile returns what an earlier run wrote, or nothing if that cannot be read.
func (r *Recorder) newestDataInFile() ([]*dto.MetricFamily, error) {
	text, _ := os.ReadFile(r.settings.MetricsFile)
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(bytes.NewReader(text))
	if family, found := families[namePrefix+NewestData]; found && err == nil {
		return []*dto.MetricFamily{family}, nil
	}
	return nil, nil
}

func (r *Recorder) groupingKey() map[string]string {
	known := r.labelValues()
	known["instance"], _ = os.Hostname()
	grouping := map[string]string{}
	keys := cmp.Or(os.Getenv("FIRECUBE_PUSHGATEWAY_GROUPING_KEYS"), "instance,plugin,product")
	for name := range strings.SplitSeq(keys, ",") {
		name = strings.TrimSpace(name)
		if value := cmp.Or(os.Getenv("FIRECUBE_PUSHGATEWAY_GROUP_"+strings.ToUpper(name)), known[name]); value != "" {
			grouping[name] = value
		}
	}
	return grouping
}
