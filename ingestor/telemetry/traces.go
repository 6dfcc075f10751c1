package telemetry

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
)

// startTraces exports spans if an endpoint is set; the exporter reads the other OTEL_* variables itself.
func (r *Recorder) startTraces(ctx context.Context) error {
	endpoint := cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"), os.Getenv("OTEL_EXPORTER_OTLP_ENDPOINT"))
	if endpoint == "" || enabled("OTEL_SDK_DISABLED") {
		return nil
	}
	if wanted, err := wantsOTLP(); !wanted {
		return err
	}
	headers := os.Getenv("OTEL_EXPORTER_OTLP_HEADERS") + "," + os.Getenv("OTEL_EXPORTER_OTLP_TRACES_HEADERS")
	for header := range strings.SplitSeq(headers, ",") {
		_, value, _ := strings.Cut(header, "=")
		plain, _ := url.PathUnescape(value)
		AddSecrets(value, plain)
	}
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { r.warn("trace exporter", err) }))
	exporter, err := otlptracehttp.New(ctx,
		otlptracehttp.WithTimeout(exportTimeout), otlptracehttp.WithRetry(otlptracehttp.RetryConfig{}))
	if err != nil {
		return err
	}
	name := attribute.String("service.name", "firecube-ingestor-"+r.labels.Plugin)
	service, err := resource.New(ctx, resource.WithAttributes(name), resource.WithFromEnv())
	r.traces = sdktrace.NewTracerProvider(sdktrace.WithBatcher(exporter), sdktrace.WithResource(service))
	return err
}

// wantsOTLP reads OTEL_TRACES_EXPORTER, a list whose default is otlp.
func wantsOTLP() (bool, error) {
	setting := cmp.Or(os.Getenv("OTEL_TRACES_EXPORTER"), "otlp")
	exporters := strings.Fields(strings.ReplaceAll(strings.ToLower(setting), ",", " "))
	switch {
	case slices.Contains(exporters, "none"):
		return false, nil
	case slices.Contains(exporters, "otlp"):
		return true, nil
	}
	return false, fmt.Errorf("OTEL_TRACES_EXPORTER=%s is not supported; set it to otlp or none", setting)
}

// Tracing reports whether spans go anywhere.
func (r *Recorder) Tracing() bool { return r.traces != nil }

// Span starts the span firecube.NAME, which end finishes with its outcome. The
// attributes are pairs of key and value.
func (r *Recorder) Span(ctx context.Context, name string, attributes ...string) (_ context.Context, end func(error)) {
	if r.traces == nil {
		return withIDs(ctx), func(error) {}
	}
	ctx, span := r.traces.Tracer("firecube").Start(ctx, "firecube."+Mask(name))
	for i := 0; i+1 < len(attributes); i += 2 {
		span.SetAttributes(attribute.String("firecube."+attributes[i], Mask(attributes[i+1])))
	}
	return ctx, func(err error) {
		if err != nil {
			span.SetStatus(codes.Error, Mask(err.Error()))
		}
		span.End()
	}
}

// withIDs lets log lines be told apart by trace even when no span is exported.
func withIDs(ctx context.Context) context.Context {
	ids := trace.SpanContextConfig{TraceID: trace.SpanContextFromContext(ctx).TraceID()}
	if !ids.TraceID.IsValid() {
		_, _ = rand.Read(ids.TraceID[:]) // never fails
	}
	_, _ = rand.Read(ids.SpanID[:])
	return trace.ContextWithSpanContext(ctx, trace.NewSpanContext(ids))
}

// TraceAttrs are the log attributes that tie a line to the span of ctx.
func TraceAttrs(ctx context.Context) []any {
	ids := trace.SpanContextFromContext(ctx)
	return []any{"trace_id", ids.TraceID().String(), "span_id", ids.SpanID().String()}
}
