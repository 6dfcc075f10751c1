package recipe

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/firecube/firecube/ingestor/engine"
	"github.com/firecube/firecube/ingestor/engine/config"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/ingestor/engine/series"
	"github.com/firecube/firecube/ingestor/host"
	"github.com/firecube/firecube/ingestor/pipeline"
	"github.com/firecube/firecube/ingestor/telemetry"
	"github.com/firecube/firecube/storage/drivers"
	"github.com/firecube/firecube/templates/table"
)

// maxFaults is where the search for more ends.
const maxFaults = 1000

// Load returns a recipe file's outputs with their requests, or an error that lists every fault.
func Load(path string, c *config.Config) ([]Output, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxSize+1))
	if err != nil {
		return nil, err
	}
	outputs, faults := parse(text)
	for i := range outputs {
		output := &outputs[i]
		output.Target = cmp.Or(output.Target, filepath.Join(path+".state", url.PathEscape(output.Name)))
		for _, spec := range output.Runs {
			if len(faults) >= maxFaults {
				break
			}
			request, err := pipeline.Build(spec, c)
			o := &request.Options
			o.Resume = o.Resume || output.Mode == modeResume
			o.Force = o.Force || output.Mode == modeOverwrite || output.Replace != nil
			output.Requests = append(output.Requests, request)
			faults.addAll(errors.Join(err, output.check(spec, request)))
		}
	}
	faults.addAll(checkTargets(outputs))
	return outputs, faults.report(path)
}

// check finds the faults that show only once the plugins are known.
func (o Output) check(spec pipeline.Spec, request engine.Request) (faults error) {
	add := func(origin pipeline.Origin, key, message string) {
		faults = errors.Join(faults, origin.Blame(&host.OptionError{Key: key, Message: message}))
	}
	ownItems := host.AbilitiesOf(request.Product).Discover != nil
	if request.Product != nil && !ownItems && len(request.Inputs) == 0 {
		add(spec.Input.Origin, "path", "'path' is missing")
	}
	for _, location := range request.Inputs {
		_, err := drivers.Parse(location)
		if series.Is(location) {
			_, err = series.Parse(location)
		}
		if err != nil && !ownItems {
			add(spec.Input.Origin, "path", err.Error())
		}
	}
	if _, err := drivers.Parse(o.Target); err != nil {
		add(o.Origin, "path", err.Error())
	}
	if request.Options.Incremental && len(o.Runs) > 1 {
		add(o.Origin, "incremental", "an incremental output has one mark, so it takes one input; use mode resume")
	}
	if o.Replace != nil {
		for _, conflict := range o.conflictsWithReplace(request) {
			add(o.Origin, "replace_where", conflict)
		}
	}
	return faults
}

func (o Output) conflictsWithReplace(request engine.Request) (conflicts []string) {
	if _, deletes := request.Template.(contract.Deleter); request.Template != nil && !deletes {
		conflicts = append(conflicts,
			"replace_where is for cubes and Parquet datasets; firecube cannot remove what a plugin wrote")
	}
	if request.Options.Resume || request.Options.Incremental {
		conflicts = append(conflicts,
			"replace_where writes the whole range anew, so it does not go with resume or incremental")
	}
	isTable := request.Template != nil && contract.PlainFormat(request.Template.Format()) == table.Format
	if isTable && (len(o.Runs) > 1 || request.Options.OnError == "skip") {
		conflicts = append(conflicts, "a table's range is replaced in one commit, "+
			"so replace_where takes one input, whose path may be a list, and no on_error=skip")
	}
	return conflicts
}

// checkTargets refuses files that go to one target twice, since the log would skip or replace them the second time.
func checkTargets(outputs []Output) error {
	var faults []error
	senders := map[[3]string]string{}
	for _, output := range outputs {
		target, err := drivers.Parse(output.Target)
		if err != nil {
			continue
		}
		for _, run := range output.Runs {
			sender := run.Input.Label + " to " + output.Name
			for _, files := range run.Input.Paths {
				if location, err := drivers.Parse(files); err == nil && !location.IsURL() {
					files = location.URI()
				}
				route := [3]string{target.URI(), files, strings.Join(run.Input.Filters, "\n")}
				if other, taken := senders[route]; taken && other != sender {
					message := fmt.Sprintf("the same files would go to the same place twice (%s, %s), "+
						"and a product holds a file once", other, sender)
					faults = append(faults, output.Origin.Blame(&host.OptionError{Key: "path", Message: message}))
				}
				senders[route] = sender
			}
		}
	}
	return errors.Join(faults...)
}

type faultList []*pipeline.Fault

func (l *faultList) add(line int, path, format string, args ...any) {
	*l = append(*l, &pipeline.Fault{Line: line, Path: path, Err: fmt.Errorf(format, args...)})
}

func (l *faultList) addAll(joined error) {
	for _, err := range pipeline.Split(joined) {
		fault, placed := errors.AsType[*pipeline.Fault](err)
		if !placed {
			fault = &pipeline.Fault{Line: 1, Err: err}
		}
		*l = append(*l, fault)
	}
}

// report makes one error of all, in the order of their lines. Runs that share a part report it once.
func (l faultList) report(path string) error {
	if len(l) == 0 {
		return nil
	}
	slices.SortStableFunc(l, func(a, b *pipeline.Fault) int { return a.Line - b.Line })
	var lines []string
	for _, fault := range l[:min(len(l), maxFaults)] {
		line := fmt.Sprintf("%s:%d: %.1000s", path, fault.Line, telemetry.Mask(fault.Error()))
		if !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	count := english.Plural(len(lines), "fault", "")
	if len(l) >= maxFaults {
		count = "at least " + count
	}
	return fmt.Errorf("the recipe has %s\n%s", count, strings.Join(lines, "\n"))
}
