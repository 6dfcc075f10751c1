package pipeline

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine"
	"github.com/firecube/firecube/ingestor/engine/config"
	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/local"
	_ "github.com/firecube/firecube/templates/custom"
)

// diary is what the plugins below did, in order. The runs have one worker.
var diary []string

func note(words ...any) { diary = append(diary, strings.TrimSpace(fmt.Sprintln(words...))) }

// pages makes an item of each input, and cannot read the one named "bad".
type pages struct {
	Unit string `option:"unit"`
}

func (*pages) Discover(_ ingestor.Context, inputs []string) (items []ingestor.Item, err error) {
	for _, name := range inputs {
		items = append(items, ingestor.Item{URI: "api://" + name, Name: name})
	}
	return items, nil
}

func (*pages) Dataset(_ ingestor.Context, item ingestor.Item) (*ingestor.Dataset, error) {
	if item.Name == "bad" {
		return nil, errors.New("unreadable")
	}
	return &ingestor.Dataset{Attrs: ingestor.Attrs{"title": item.Name}, Release: func() error { note("release", item.Name); return nil }}, nil
}

// relabel declares no settings. It returns shallow copies, Release and all, under the name that "as" gives.
type relabel struct{}

func (*relabel) Transform(ctx ingestor.Context, in map[string]ingestor.Data) (map[string]ingestor.Data, error) {
	out := map[string]ingestor.Data{}
	for _, name := range strings.Split(ctx.Options()["as"].(string), ",") {
		copied := *in["data"].Dataset
		out[name] = ingestor.Data{Dataset: &copied}
	}
	return out, nil
}

// sink loses the cause of a failed read, as a writer in another process does.
type sink struct {
	Path string `option:"path" default:"here"`
}

func (s *sink) Start(ingestor.Context) error { note("start", s.Path); return nil }

func (s *sink) Close() error { note("close"); return nil }

func (*sink) Write(_ ingestor.Context, batch ingestor.Batch, read func(ingestor.Item) (ingestor.Data, error)) (ingestor.PipelineResult, error) {
	for _, item := range batch.Items {
		data, err := read(item)
		if err != nil {
			return ingestor.PipelineResult{}, errors.New(err.Error())
		}
		note("write", data.Dataset.Attrs["title"])
	}
	return ingestor.PipelineResult{Rows: int64(len(batch.Items))}, nil
}

func init() {
	ingestor.Register(ingestor.Plugin{Name: "pages", Kind: ingestor.KindProduct, New: func() any { return new(pages) }})
	ingestor.Register(ingestor.Plugin{Name: "relabel", Kind: ingestor.KindTransform, New: func() any { return new(relabel) }})
	ingestor.Register(ingestor.Plugin{Name: "sink", Kind: ingestor.KindWriter, New: func() any { return new(sink) }})
}

// run returns the diary of a run into the sink, and then its error.
func run(t *testing.T, store storage.Store, inputs string, options ...string) string {
	diary = nil
	values := map[string]any{"writer": "sink", "pipeline_workers": 1}
	for _, option := range options {
		key, value, _ := strings.Cut(option, "=")
		values[key] = value
	}
	spec, err := FromOptions("pages", values)
	if err != nil {
		t.Fatal(err)
	}
	spec.Input.Paths = strings.Fields(inputs)
	request, err := Build(spec, &config.Config{Plugins: map[string]map[string]any{"sink": {"path": "configured"}}})
	if request.Store = store; err == nil {
		_, err = engine.Ingest(t.Context(), request)
	}
	return fmt.Sprint(strings.Join(diary, ", "), "; ", err)
}

func TestWriterIsResumedAndForcedLikeATemplate(t *testing.T) {
	store := local.New(t.TempDir())
	for _, step := range []struct{ inputs, option, want string }{
		{"a", "sink.path=there", "start there, write a, release a, close; <nil>"},
		{"a b", "unit=K", "start configured, close; "},
		{"a b", "resume_existing=true", "start configured, write b, release b, close; <nil>"},
		{"a", "force_reingest=true", "start configured, write a, release a, close; <nil>"},
		{"bad c", "on_error=skip", "start configured, write c, release c, close; <nil>"},
	} {
		if got := run(t, store, step.inputs, step.option); !strings.HasPrefix(got, step.want) {
			t.Errorf("%s with %s:\n got %s\nwant %s", step.inputs, step.option, got, step.want)
		}
	}
}

func TestTransformedItemIsReleasedOnceAndLast(t *testing.T) {
	for names, want := range map[string]string{
		"other":      "write a, release a, close; <nil>",
		"data,other": "write a, release a, close; <nil>",
		"one,two":    "release a, close; a: the transforms gave [one, two]",
	} {
		got := run(t, local.New(t.TempDir()), "a", "transform=relabel", "relabel.as="+names)
		if !strings.HasPrefix(got, "start configured, "+want) {
			t.Errorf("%s:\n got %s\nwant %s", names, got, want)
		}
	}
}

func TestEachFaultySettingIsReportedWithItsOwner(t *testing.T) {
	got := run(t, nil, "a", "unti=K", "sink.pth=x", "on_error=go", "monitor=jsonl")
	for _, want := range []string{"'unti' is not a setting of 'pages'", "'pth' is not a setting of 'sink'", "on_error=go", "'jsonl' needs the setting 'path'"} {
		if !strings.Contains(got, want) {
			t.Errorf("%q is not in:\n%s", want, got)
		}
	}
}
