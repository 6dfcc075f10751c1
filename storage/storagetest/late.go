package storagetest

import (
	"sync"
	"testing"
	"time"

	"github.com/firecube/firecube/storage"
)

// RunLate checks that an attempt which a service fails, and applies later all the same,
// undoes no later change. Each call of newStore returns an empty store behind a Proxy.
func RunLate(t *testing.T, newStore func(*testing.T, Around) storage.Store) {
	const (
		deleted = ""
		delay   = 600 * time.Millisecond
	)
	var cases sync.WaitGroup
	// The key holds each content in turn. The first attempt to store the second one is the late one.
	for name, test := range map[string]struct {
		contents [3]string
		direct   bool
		moved    bool
	}{
		"other bytes follow":          {contents: [3]string{"first", "second", "third"}},
		"the same bytes come back":    {contents: [3]string{"shown", "hidden", "shown"}},
		"the same bytes are moved in": {contents: [3]string{"shown", "hidden", "shown"}, moved: true},
		"a new object is deleted":     {contents: [3]string{deleted, "new", deleted}},
		"a deleted object comes back": {contents: [3]string{"old", deleted, "old"}},
		"a put outside any writer":    {contents: [3]string{"first", "second", "third"}, direct: true},
		"a delete outside any writer": {contents: [3]string{"first", deleted, "third"}, direct: true},
	} {
		var delayer Delayer
		store := newStore(t, delayer.Around)
		cases.Go(func() {
			t.Run(name, func(t *testing.T) {
				s, ctx := suite{t, store}, t.Context()
				writer := s.writer("run", nil)
				put, remove := writer.Put, writer.Delete
				if test.direct {
					put, remove = store.Put, store.Delete
				}
				set := func(key, content string) {
					if content == deleted {
						s.must(remove(ctx, key), writer.Flush(ctx))
					} else {
						s.must(put(ctx, key, []byte(content)), writer.Flush(ctx))
					}
				}
				set("a", test.contents[0])
				delayer.Arm()
				set("a", test.contents[1])
				landed := make(chan bool, 1)
				time.AfterFunc(delay, func() { landed <- delayer.Land() })
				if test.moved {
					set("staged", test.contents[2])
					s.must(writer.Move(ctx, "staged", "a"), writer.Flush(ctx))
				} else {
					set("a", test.contents[2])
				}
				if !<-landed {
					t.Fatal("no request was delayed")
				}
				want := map[string]string{}
				if last := test.contents[2]; last != deleted {
					want["a"] = last
				}
				s.wantObjects("", want)
			})
		})
	}
	cases.Wait()
}
