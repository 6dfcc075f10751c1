package cf

import (
	"slices"

	"github.com/firecube/firecube/ingestor"
)

// Ragged says to which instance, such as a station or a trajectory, each sample belongs (CF 9.3.3 and 9.3.4).
type Ragged struct {
	// Variable holds each instance's count of samples if Counted, and otherwise each sample's instance.
	Variable           *ingestor.Variable
	Counted            bool
	Instances, Samples string
}

// RaggedOf returns what the count and index variables among some say.
func RaggedOf(variables []*ingestor.Variable) (found []Ragged) {
	for _, v := range variables {
		if len(v.Dims) != 1 {
			continue
		}
		if samples := v.Attrs.Text("sample_dimension"); samples != "" && samples != v.Dims[0] {
			found = append(found, Ragged{Variable: v, Counted: true, Instances: v.Dims[0], Samples: samples})
		}
		if instances := v.Attrs.Text("instance_dimension"); instances != "" && instances != v.Dims[0] {
			found = append(found, Ragged{Variable: v, Instances: instances, Samples: v.Dims[0]})
		}
	}
	return found
}

// LengthOf returns the length of a dimension, or 0 if none of the variables has it.
func LengthOf(variables []*ingestor.Variable, dim string) int {
	for _, v := range variables {
		if d := slices.Index(v.Dims, dim); d >= 0 {
			return v.Shape[d]
		}
	}
	return 0
}
