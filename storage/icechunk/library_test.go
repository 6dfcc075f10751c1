package icechunk

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/storage/local"
)

// library runs the makers' implementation on one repository, whose virtual chunks lie in sources.
type library struct {
	*testing.T
	path, sources string
}

func newLibrary(t *testing.T) library {
	if os.Getenv("ICECHUNK_TOOLS") == "" {
		t.Skip("set ICECHUNK_TOOLS to what .ci/icechunk prints")
	}
	t.Parallel()
	l := library{t, t.TempDir(), t.TempDir()}
	for i := range 10 {
		check(t, os.WriteFile(filepath.Join(l.sources, fmt.Sprint("source", i)), fmt.Append(nil, i, "abcdefgh"), 0o666))
	}
	return l
}

func (l library) command(name string) *exec.Cmd {
	node := filepath.Join(os.Getenv("ICECHUNK_TOOLS"), "node")
	command := exec.CommandContext(l.Context(), node, "testdata/library.cjs", name, l.path, l.sources)
	command.Stderr = &bytes.Buffer{}
	return command
}

func (l library) run(name string) []byte {
	command := l.command(name)
	output, err := command.Output()
	if err != nil {
		l.Fatal(err, command.Stderr)
	}
	return output
}

type description struct {
	Objects                  map[string]string
	Tags, Branches, Disabled []string
	Threshold, Splits        int
	Metadata                 map[string]any
}

type localFiles struct{ ingestor.Files }

func (localFiles) Describe(_ context.Context, path string) (ingestor.Item, error) {
	info, err := local.Stat(path)
	return ingestor.Item{URI: path, Size: info.Size, ModTime: info.ModTime}, err
}

func (localFiles) Open(_ context.Context, file ingestor.Item) (ingestor.File, error) {
	return local.Open(file.URI)
}

// agree fails unless we and the library read the same from the tip, and returns what else the library sees.
func (l library) agree() (theirs description) {
	check(l, json.Unmarshal(l.run("describe"), &theirs))
	anywhere := &Sources{Allow: func(string) error { return nil }}
	ours := contents(l, must(ReadTip(l.Context(), local.New(l.path))).Store(anywhere))
	if diff := cmp.Diff(theirs.Objects, ours); diff != "" || len(ours) == 0 {
		l.Errorf("we read %d objects, and differ from the library: %s", len(ours), diff)
	}
	theirs.Objects = nil
	return theirs
}

func TestWeReadVersionOne(t *testing.T) {
	l := newLibrary(t)
	l.run("make1")
	l.agree()
	if _, err := Create(t.Context(), local.New(l.path)); err == nil || !strings.Contains(err.Error(), "upgrade") {
		t.Errorf("opening it to write gives %v", err)
	}
}

func TestWeContinueTheLibrarysRepository(t *testing.T) {
	l, ctx := newLibrary(t), t.Context()
	l.run("make2")
	want := l.agree()
	store := local.New(l.path)
	r, packer := must(Open(ctx, store)), newPacker(t, store)
	// The library refuses a configuration in which it cannot read every container.
	elsewhere := []string{"az://c/", "gs://b/", "http://127.0.0.1/", "s3://b/", "s3://own/"}
	commit(t, r, func(changes *Changes) {
		changes.Containers = []Container{{Prefix: "s3://own/", Endpoint: "http://127.0.0.1:1", Region: "here"}}
		for step, prefix := range elsewhere {
			changes.SetChunk("b", Index{uint32(step), 0}, Ref{Location: prefix + "never-read", Length: 1})
		}
	})
	commit(t, r, func(changes *Changes) {
		changes.Metadata = map[string]any{"entry": 7, "by": []any{"us", true}}
		changes.SetNode("b", arrayDocument(1100, 1))
		for step := range uint32(len(elsewhere)) {
			data := bytes.Repeat(fmt.Append(nil, step), 300*int(step+1))
			changes.SetChunk("b", Index{step, 0}, must(packer.Add(ctx, data)))
		}
		soon := uint32(time.Now().Unix() + 1)
		changes.SetChunk("b", Index{7, 0}, Ref{Location: local.URI(l.sources) + "/source3", Length: 4, Modified: soon})
		changes.DeleteChunk("b", Index{9, 0})
		check(t, packer.Flush(ctx))
	})
	dropped, _, err := r.Expire(ctx, func(*SnapshotInfo) bool { return true }, false)
	check(t, err)
	must(r.Collect(ctx, Collection{Dropped: dropped, Before: time.Now().Add(time.Hour)}))

	want.Splits, want.Metadata = 1, map[string]any{"entry": 7.0, "by": []any{"us", true}}
	if diff := cmp.Diff(want, l.agree()); diff != "" {
		t.Error(diff)
	}
}

func TestTheLibraryRebasesOverOurCommitsUnlessTheyConflict(t *testing.T) {
	for key, conflicts := range map[string]bool{"a/c/0/0": false, "a/c/1/0": true} {
		t.Run(key, func(t *testing.T) {
			l := newLibrary(t)
			r := must(Create(t.Context(), local.New(l.path)))
			base := commit(t, r, func(changes *Changes) {
				changes.SetNode("", []byte(groupDocument))
				changes.SetNode("a", arrayDocument(3, 1))
			})
			check(t, r.Tag(t.Context(), "base", base.ID))
			command := l.command("rebase")
			command.Env = append(os.Environ(), "KEY="+key)
			input, output := must(command.StdinPipe()), must(command.StdoutPipe())
			check(t, command.Start())
			bufio.NewScanner(output).Scan()
			for _, step := range []uint32{1, 2} {
				ours := Ref{Inline: []byte("ours")}
				commit(t, r, func(changes *Changes) { changes.SetChunk("a", Index{step, 0}, ours) })
			}
			// The conflict is then known only from the log of an expired snapshot.
			dropped, _, err := r.Expire(t.Context(), func(*SnapshotInfo) bool { return true }, false)
			check(t, err)
			must(r.Collect(t.Context(), Collection{Dropped: dropped}))
			check(t, input.Close())
			err = command.Wait()
			failure := fmt.Sprint(command.Stderr)
			if (err != nil) != conflicts || conflicts && !strings.Contains(failure, "ebase") {
				t.Fatalf("the rebase gave %v: %s", err, failure)
			}
			l.agree()
		})
	}
}
