package pipeline

import (
	"maps"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/host"
)

// abilitiesWith shows a plugin that declares no settings its own in Context.Options,
// as it would see them in a process of its own.
func abilitiesWith(plugin any, params map[string]any) *host.Abilities {
	own := host.AbilitiesOf(plugin)
	if len(params) == 0 || !host.DeclaresNoOptions(plugin) {
		return own
	}
	in := func(ctx ingestor.Context) ingestor.Context { return paramsContext{ctx, params} }
	shown := *own
	shown.Start = func(ctx ingestor.Context) error { return own.Start(in(ctx)) }
	shown.Transform, shown.Hook, shown.Mark = within(in, own.Transform), within(in, own.Hook), within(in, own.Mark)
	shown.TransformRows = nil // it is given no context
	if own.Write != nil {
		shown.Write = func(
			ctx ingestor.Context, b ingestor.Batch, read host.ReadItem,
		) (ingestor.PipelineResult, error) {
			return own.Write(in(ctx), b, read)
		}
	}
	if own.Notify != nil {
		shown.Notify = func(ctx ingestor.Context, event ingestor.Event) error { return own.Notify(in(ctx), event) }
	}
	if own.LoadMark != nil {
		shown.LoadMark = func(ctx ingestor.Context) (string, error) { return own.LoadMark(in(ctx)) }
		shown.SaveMark = func(ctx ingestor.Context, mark string) error { return own.SaveMark(in(ctx), mark) }
	}
	return &shown
}

type method[A, R any] = func(ingestor.Context, A) (R, error)

// within returns a method that is called with another context. A nil one stays nil.
func within[A, R any](in func(ingestor.Context) ingestor.Context, call method[A, R]) method[A, R] {
	if call == nil {
		return nil
	}
	return func(ctx ingestor.Context, argument A) (R, error) { return call(in(ctx), argument) }
}

type paramsContext struct {
	ingestor.Context
	params map[string]any
}

func (c paramsContext) Options() map[string]any {
	options := map[string]any{}
	maps.Copy(options, c.Context.Options())
	maps.Copy(options, c.params)
	return options
}
