package wire

import "github.com/firecube/firecube/ingestor"

// Data is a dataset or a table that its sender keeps under Handle until it is released.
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

// NetCDFVariable is a variable of a local file.
type NetCDFVariable struct {
	Path string `json:"path"`
	// Variable is the name, after those of its groups and with slashes between.
	Variable string `json:"variable"`
}
