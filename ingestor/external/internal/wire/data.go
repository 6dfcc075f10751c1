package wire

import (
	"reflect"

	"github.com/firecube/firecube/ingestor"
)

// Data is a dataset or a table that its sender keeps under Handle until it is released.
// A dataset that brings all of its values may have no Handle.
type Data struct {
	Handle  int64  `json:"handle"`
	Dataset *Group `json:"dataset,omitempty"`
	// Table is an Arrow IPC stream that holds only the schema.
	Table []byte `json:"table,omitempty"`
}

// Group is a dataset without its values.
type Group struct {
	Name      string          `json:"name,omitempty"`
	Time      string          `json:"time,omitempty"`
	Attrs     map[string]Attr `json:"attrs,omitempty"`
	Variables []Variable      `json:"variables,omitempty"`
	Groups    []Group         `json:"groups,omitempty"`
}

// Variable describes an array, and says how its values are best read.
type Variable struct {
	// Index is unique within the dataset.
	Index       int               `json:"index"`
	Name        string            `json:"name"`
	Dims        []string          `json:"dims"`
	Shape       []int             `json:"shape"`
	Type        ingestor.DataType `json:"type"`
	Attrs       map[string]Attr   `json:"attrs,omitempty"`
	Chunks      []int             `json:"chunks,omitempty"`
	ChunkOffset []int             `json:"chunk_offset,omitempty"`
	Streamed    bool              `json:"streamed,omitempty"`
	Unsupported string            `json:"unsupported,omitempty"`

	// Values are all of a small array, which spares a request.
	Values []byte `json:"values,omitempty"`
	// Planes and Deflated offer the methods read_planes and read_deflated.
	Planes   bool `json:"planes,omitempty"`
	Deflated bool `json:"deflated,omitempty"`
	// Origin says that the values are those of one of the receiver's own variables.
	Origin *Origin `json:"origin,omitempty"`
	// NetCDF says that the values are those stored in a file, which the receiver may read itself.
	NetCDF *NetCDFVariable `json:"netcdf,omitempty"`
}

// Origin names a variable by the handle and index that its owner gave it.
type Origin struct {
	Handle int64 `json:"handle"`
	Index  int   `json:"index"`
}

// Places are the readers that give a NetCDF variable's values as they are stored.
type Places map[ingestor.Reader]*NetCDFVariable

// Add notes the variables of a file that has just been opened.
func (p Places) Add(file string, root *ingestor.Dataset) {
	for at, group := range root.Walk("") {
		for _, v := range group.Variables {
			if isPointer(v.Data) {
				p[v.Data] = &NetCDFVariable{file, at + "/" + v.Name}
			}
		}
	}
}

func (p Places) of(reader ingestor.Reader) *NetCDFVariable {
	if !isPointer(reader) { // a function is no key
		return nil
	}
	return p[reader]
}

func isPointer(reader ingestor.Reader) bool { return reflect.ValueOf(reader).Kind() == reflect.Pointer }

// NetCDFVariable is a variable of a local file.
type NetCDFVariable struct {
	Path string `json:"path"`
	// Variable is the name, after those of its groups and with slashes between.
	Variable string `json:"variable"`
}
