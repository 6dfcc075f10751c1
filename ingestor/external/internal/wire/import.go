package wire

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/firecube/firecube/ingestor"
)

const (
	maxRank     = 32
	maxElements = 1 << 56
)

// Importer makes usable data of what the other end offers.
type Importer struct {
	Conn *Conn
	// Native, if set, finds a variable of a NetCDF file, or returns nil.
	Native func(NetCDFVariable) *ingestor.Variable
	// Released, if set, is called once for each offer, when this end is done with it.
	Released func()
	// Remote is set by Import if some values are left at the other end.
	Remote bool
}

// Import returns the offered data. Closing it releases the offer, as a failure does.
// The other end is told at once if it has nothing more to give.
func (i *Importer) Import(offer Data) (data ingestor.Data, err error) {
	i.Remote = offer.Table != nil
	notify := sync.OnceFunc(func() {
		if offer.Handle != 0 {
			i.Conn.Notify("release", Params{Handle: offer.Handle})
		}
	})
	release := sync.OnceFunc(func() {
		notify()
		if i.Released != nil {
			i.Released()
		}
	})
	switch {
	case offer.Dataset != nil:
		if data.Dataset, err = i.group(*offer.Dataset, offer.Handle); err == nil {
			data.Dataset.Release = func() error { release(); return nil }
		}
	case offer.Table != nil:
		data.Table, err = importTable(i.Conn, offer, release)
	default:
		err = errors.New("it returned neither a dataset nor a table")
	}
	if err != nil {
		release()
		return ingestor.Data{}, i.Conn.explain(err)
	}
	if !i.Remote {
		notify()
	}
	return data, nil
}

func (i *Importer) group(group Group, handle int64) (*ingestor.Dataset, error) {
	attrs, err := decodeAttrs(group.Attrs)
	if err != nil {
		return nil, err
	}
	dataset := &ingestor.Dataset{Name: group.Name, Time: group.Time, Attrs: attrs}
	for _, described := range group.Variables {
		v, err := i.variable(described, handle)
		if err != nil {
			return nil, fmt.Errorf("variable %s: %w", described.Name, err)
		}
		dataset.Variables = append(dataset.Variables, v)
	}
	for _, described := range group.Groups {
		child, err := i.group(described, handle)
		if err != nil {
			return nil, err
		}
		dataset.Groups = append(dataset.Groups, child)
	}
	return dataset, nil
}

func (i *Importer) variable(described Variable, handle int64) (v *ingestor.Variable, err error) {
	v = &ingestor.Variable{
		Name: described.Name, Dims: described.Dims, Shape: described.Shape, Type: described.Type,
		Chunks: described.Chunks, ChunkOffset: described.ChunkOffset, Streamed: described.Streamed,
	}
	if v.Attrs, err = decodeAttrs(described.Attrs); err != nil {
		return nil, err
	}
	if described.Unsupported != "" {
		v.Unsupported = errors.New(described.Unsupported)
		return v, nil
	}
	if err := checkLayout(v.Dims, v.Shape, v.Chunks, v.Type); err != nil {
		return nil, err
	}
	if v.ChunkOffset != nil && (len(v.ChunkOffset) != len(v.Chunks) || !countable(v.ChunkOffset, 0)) {
		return nil, fmt.Errorf("%v is no offset into chunks of shape %v", v.ChunkOffset, v.Chunks)
	}
	remote := remoteVariable{i.Conn, Origin{handle, described.Index}, described.Planes, described.Deflated}
	switch same := i.sameValues(described); {
	case same != nil && same.Unsupported == nil && same.Type == v.Type && slices.Equal(same.Shape, v.Shape):
		v.Data, v.Text = same.Data, same.Text
		v.Chunks, v.ChunkOffset, v.Streamed = same.Chunks, same.ChunkOffset, same.Streamed
	case v.Type == ingestor.String:
		v.Text, i.Remote = new(remote), true
	case described.Values == nil:
		v.Data, i.Remote = new(remote), true
	case len(described.Values) != ingestor.Whole(v.Shape).Len()*v.Type.Size():
		return nil, fmt.Errorf("%d bytes are no %s array of shape %v", len(described.Values), v.Type, v.Shape)
	default:
		values, whole, width := described.Values, ingestor.Whole(v.Shape), v.Type.Size()
		v.Data = ingestor.ReaderFunc(func(region ingestor.Region, dst []byte) error {
			ingestor.CopyRegion(dst, region, values, whole, width)
			return nil
		})
	}
	return v, nil
}

// sameValues finds a variable at this end whose values need not cross the pipe.
func (i *Importer) sameValues(described Variable) *ingestor.Variable {
	if described.NetCDF != nil && i.Native != nil {
		return i.Native(*described.NetCDF)
	}
	if described.Origin != nil {
		if entry, err := i.Conn.exports.find(described.Origin.Handle); err == nil {
			v, _ := entry.variable(described.Origin.Index) // without it, the other end is asked
			return v
		}
	}
	return nil
}

func checkLayout(dims []string, shape, chunks []int, kind ingestor.DataType) error {
	switch {
	case kind.Size() == 0 && kind != ingestor.String:
		return fmt.Errorf("'%s' is not a data type", kind)
	case len(shape) > maxRank:
		return fmt.Errorf("it has %d dimensions, and the limit is %d", len(shape), maxRank)
	case len(dims) != len(shape) || !countable(shape, 0):
		return fmt.Errorf("%v is no shape for the dimensions %v", shape, dims)
	case chunks != nil && (len(chunks) != len(shape) || !countable(chunks, 1)):
		return fmt.Errorf("%v is no chunk shape for the dimensions %v", chunks, dims)
	}
	return nil
}

func countable(shape []int, least int) bool {
	elements := int64(1)
	for _, size := range shape {
		if size < least || int64(size) > maxElements/elements {
			return false
		}
		elements *= int64(max(size, 1))
	}
	return true
}

// remoteVariable reads values from the other end.
type remoteVariable struct {
	conn *Conn
	Origin
	planes, deflated bool
}

func (r *remoteVariable) Read(region ingestor.Region, dst []byte) error {
	return r.conn.Fill("read", Params{Handle: r.Handle, Index: r.Index, Region: region}, dst)
}

func (r *remoteVariable) ReadText(region ingestor.Region, dst []string) error {
	result, err := r.conn.Call("read_text", Params{Handle: r.Handle, Index: r.Index, Region: region})
	if err == nil && len(result.Text) != len(dst) {
		return r.conn.faultf("it sent %d strings for a region of shape %v", len(result.Text), region.Shape)
	}
	copy(dst, result.Text)
	return err
}

func (r *remoteVariable) Offers(form ingestor.ChunkForm) bool {
	return form == ingestor.BytePlanes && r.planes || form == ingestor.Deflated && r.deflated
}

func (r *remoteVariable) ReadChunk(position []int, form ingestor.ChunkForm, dst []byte) (ingestor.Chunk, error) {
	params := Params{Handle: r.Handle, Index: r.Index, Chunk: position}
	if form == ingestor.Deflated {
		result, err := r.conn.fetch("read_deflated", params, dst)
		if err != nil || len(result.Payload) == len(dst) {
			return ingestor.Chunk{}, err
		}
		return ingestor.Chunk{Bytes: result.Payload, Shuffled: result.Shuffled}, nil
	}
	size, err := r.conn.fetchInto("read_planes", params, dst)
	if err == nil && size != 0 && size != len(dst) {
		err = r.conn.faultf("it sent %d bytes for a chunk of %d", size, len(dst))
	}
	return ingestor.Planes(dst, size > 0, err)
}

// ImportFile returns the file that the other end offered with ExportFile.
func (c *Conn) ImportFile(handle, size int64) ingestor.File { return remoteFile{c, handle, size} }

type remoteFile struct {
	conn         *Conn
	handle, size int64
}

func (f remoteFile) Size() int64 { return f.size }

func (f remoteFile) ReadAt(dst []byte, offset int64) (int, error) {
	n := int(max(0, min(int64(len(dst)), f.size-offset)))
	if err := f.conn.Fill("read_file", Params{Handle: f.handle, Offset: offset}, dst[:n]); err != nil {
		return 0, err
	}
	if n < len(dst) {
		return n, io.EOF
	}
	return n, nil
}

func (f remoteFile) Close() error {
	f.conn.Notify("release", Params{Handle: f.handle})
	return nil
}
