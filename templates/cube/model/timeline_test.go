package model

import (
	"testing"

	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/templates/cube/timeline"
)

func TestSlotsThatItemsFillAreAllocatedOnce(t *testing.T) {
	times := make(timeline.Times, 1000)
	for i := range times {
		times[i] = cf.Time{Seconds: int64(i)}
	}
	var edits TimelineEdits
	edits.Join(&Holder{URI: "a"}, times[:400])
	edits.Join(&Holder{URI: "b"}, times[500:])
	edits.Reserve(times)
	steps, _ := Timeline{}.Apply(edits)
	if len(steps) != len(times) || cap(steps) != len(times) {
		t.Errorf("the timeline has %d steps and room for %d, want %d", len(steps), cap(steps), len(times))
	}
	if allocations := testing.AllocsPerRun(10, func() { steps.Times() }); allocations > 1 {
		t.Errorf("listing its times takes %v allocations, want one", allocations)
	}
}
