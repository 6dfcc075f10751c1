package wire

import (
	"errors"
	"fmt"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/host"
)

// These are the sizes in bytes up to which values are sent with their description.
const (
	// cheapInline is for a coordinate of a dataset that needs requests anyway.
	// A rechunk has each item described many times, and needs the coordinates once.
	cheapInline = 2 << 10
	// maxInline is for a coordinate that would be the only reason for a request.
	maxInline = 32 << 10
	// maxWhole is for all values of a dataset together.
	maxWhole = 16 << 10
)

// Exporter offers one dataset or table to the other end.
type Exporter struct {
	Conn *Conn
	// Release, if set, is called when the data is released or withdrawn, or cannot be offered.
	Release func() error
	// Places has the variables that the other end can read from their file.
	Places Places
	// Cheap says that reading the values costs less than a request for them, as with a small local file.
	Cheap bool

	variables []*ingestor.Variable
	// inline is the size up to which a coordinate is sent with its description, and whole has all values sent so.
	inline int
	whole  bool
	// inlined counts the variables that have been.
	inlined int
}

// Export returns the offer.
func (e *Exporter) Export(data ingestor.Data) (offer Data, err error) {
	switch {
	case data.Dataset != nil:
		e.chooseInlined(data.Dataset)
		offer.Dataset = new(Group)
		*offer.Dataset, err = e.group(data.Dataset)
	case data.Table != nil:
		offer.Table, err = encodeRows(nil, data.Table.Schema(), nil)
	default:
		err = errors.New("it returned neither a dataset nor a table")
	}
	entry := &export{variables: e.variables, table: data.Table, release: e.Release}
	if err != nil {
		return Data{}, errors.Join(err, entry.close())
	}
	if e.whole && e.inlined == len(e.variables) {
		_ = entry.close() // all of it has been read
		return offer, nil
	}
	offer.Handle = e.Conn.exports.add(entry)
	return offer, nil
}

func (e *Exporter) chooseInlined(dataset *ingestor.Dataset) {
	e.inline = maxInline
	size := 0.0 // a shape has not been checked yet, and could overflow an integer
	for _, group := range dataset.Walk("") {
		for _, v := range group.Variables {
			if v.Unsupported != nil || e.originOf(v) != nil || e.Places.of(v.Data) != nil {
				continue
			}
			size += sizeOf(v)
			if len(v.Shape) > 1 {
				e.inline = cheapInline
			}
		}
	}
	e.whole = e.Cheap && size <= maxWhole
}

func sizeOf(v *ingestor.Variable) float64 {
	size := float64(v.Type.Size())
	for _, length := range v.Shape {
		size *= float64(max(length, 0))
	}
	return size
}

// originOf is nil unless the values are those of one of the other end's own variables.
func (e *Exporter) originOf(v *ingestor.Variable) *Origin {
	if remote, isRemote := v.Data.(*remoteVariable); isRemote && remote.conn == e.Conn {
		return &remote.Origin
	}
	return nil
}

func (e *Exporter) group(dataset *ingestor.Dataset) (group Group, err error) {
	group = Group{Name: dataset.Name, Time: dataset.Time, Variables: make([]Variable, len(dataset.Variables))}
	if group.Attrs, err = encodeAttrs(dataset.Attrs); err != nil {
		return group, err
	}
	for i, v := range dataset.Variables {
		if group.Variables[i], err = e.variable(v); err != nil {
			return group, fmt.Errorf("variable %s: %w", v.Name, err)
		}
	}
	for _, child := range dataset.Groups {
		described, err := e.group(child)
		if err != nil {
			return group, err
		}
		group.Groups = append(group.Groups, described)
	}
	return group, nil
}

func (e *Exporter) variable(v *ingestor.Variable) (described Variable, err error) {
	described = Variable{
		Index: len(e.variables), Name: v.Name, Dims: v.Dims, Shape: v.Shape, Type: v.Type,
		Chunks: v.Chunks, ChunkOffset: v.ChunkOffset, Streamed: v.Streamed,
		NetCDF: e.Places.of(v.Data), Origin: e.originOf(v),
	}
	e.variables = append(e.variables, v)
	if described.Attrs, err = encodeAttrs(v.Attrs); err != nil {
		return described, err
	}
	if v.Unsupported != nil {
		described.Unsupported = v.Unsupported.Error()
		return described, nil
	}
	if described.Origin != nil {
		return described, nil
	}
	described.Planes = host.Offers(v.Data, ingestor.BytePlanes)
	described.Deflated = host.Offers(v.Data, ingestor.Deflated)
	if described.NetCDF == nil {
		described.Values = e.inlineValues(v)
	}
	return described, nil
}

// inlineValues returns nil for values that the other end is to ask for.
func (e *Exporter) inlineValues(v *ingestor.Variable) []byte {
	size := sizeOf(v)
	isSmallCoordinate := len(v.Shape) <= 1 && size <= float64(e.inline)
	if v.Data == nil || size == 0 || !e.whole && !isSmallCoordinate {
		return nil
	}
	values := make([]byte, int(size))
	if v.Data.Read(ingestor.Whole(v.Shape), values) != nil {
		return nil // whoever needs the values meets the error again
	}
	e.inlined++
	return values
}
