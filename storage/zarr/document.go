package zarr

// Document returns the array's own metadata in version 3.
func (a *Array) Document() ([]byte, error) {
	if err := a.Check(); err != nil {
		return nil, err
	}
	return encodeDocument(a.documentV3())
}
