package wire

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"strings"
	"testing"

	"github.com/firecube/firecube/ingestor"
)

func connOver(input []byte) *Conn {
	return NewConn(bufio.NewReader(bytes.NewReader(input)), io.Discard, func(string, *Params) (Result, error) { return Result{}, nil })
}

func sampleDataset() ingestor.Data {
	v := ingestor.NewVariable("v", []string{"x"}, []int{2}, []int16{1, 2}, ingestor.Attrs{"scale": float32(2), "name": "v"})
	return ingestor.Data{Dataset: &ingestor.Dataset{Variables: []*ingestor.Variable{v}}}
}

func FuzzFrames(f *testing.F) {
	for _, h := range []header{
		{ID: 1, Result: &Result{Mark: "m"}},
		{ID: 1, Error: &Error{Message: "no"}},
		{ID: 2, Method: "read", Params: &Params{Handle: 1, Region: ingestor.Whole([]int{2})}},
		{Method: "release", Params: &Params{Handle: 1}},
	} {
		frame, _ := encodeHeader(h, 0)
		f.Add(frame)
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		conn := connOver(input)
		if _, err := (&Exporter{Conn: conn}).Export(sampleDataset()); err != nil {
			t.Fatal(err)
		}
		waiting := &call{done: make(chan error, 1)}
		conn.pending[1] = waiting
		conn.Run(func(cause error) error { return cause })
		if len(waiting.done) == 0 {
			t.Error("a call would wait for ever")
		}
	})
}

func FuzzImport(f *testing.F) {
	dataset, _ := (&Exporter{Conn: connOver(nil)}).Export(sampleDataset())
	seed, _ := json.Marshal(dataset)
	f.Add(seed)
	seed, _ = json.Marshal(Data{Table: sampleStream(f)})
	f.Add(seed)
	f.Fuzz(func(t *testing.T, text []byte) {
		var offer Data
		if json.Unmarshal(text, &offer) != nil {
			return
		}
		conn, released := connOver(nil), 0
		conn.Run(func(cause error) error { return cause })
		data, _ := (&Importer{Conn: conn, Released: func() { released++ }}).Import(offer)
		for i := 0; data.Dataset != nil && i < len(data.Dataset.Variables); i++ {
			v := data.Dataset.Variables[i]
			if whole := ingestor.Whole(v.Shape); v.Data != nil && whole.Len() < 1<<16 {
				_ = v.Data.Read(whole, make([]byte, whole.Len()*v.Type.Size()))
			}
		}
		if _ = data.Close(); released != 1 {
			t.Errorf("released %d times", released)
		}
	})
}

func TestAnswerOfTheWrongLengthIsRefused(t *testing.T) {
	for _, size := range []int{3, 5} {
		fromHost, toPlugin := io.Pipe()
		fromPlugin, toHost := io.Pipe()
		host := NewConn(bufio.NewReader(fromPlugin), toPlugin, nil)
		plugin := NewConn(bufio.NewReader(fromHost), toHost, func(_ string, p *Params) (Result, error) {
			return p.Produce(0, func([]byte) ([]byte, error) { return bytes.Repeat([]byte{1}, size), nil })
		})
		for _, conn := range []*Conn{host, plugin} {
			go conn.Run(func(cause error) error { return cause })
		}
		buffer := make([]byte, 8)
		if err := host.Fill("read_write", Params{}, buffer[:4]); err == nil || !strings.Contains(err.Error(), "which needs 4") || buffer[4] != 0 {
			t.Errorf("%d bytes gave %v and %v", size, err, buffer)
		}
		toPlugin.Close()
		toHost.Close()
	}
}
