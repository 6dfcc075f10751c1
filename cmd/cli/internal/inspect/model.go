package inspect

import "github.com/firecube/firecube/templates/cube/model"

// Model is what the log says of a cube. Its axes are in the order of Times.
func (r *Report) Model() *model.Cube { return r.cube.Cube }
