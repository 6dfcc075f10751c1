package tiff

import "fmt"

// Overviews returns the image's copies at lower resolutions. Call it once the nodata values are set.
func (m *Image) Overviews() (overviews []*Image, _ error) {
	for _, d := range m.directory.overviews {
		overview, err := newImage(d)
		if err != nil {
			return nil, fmt.Errorf("an overview: %w", err)
		}
		if overview.Bands == m.Bands && overview.Type == m.Type {
			overview.Fill, overview.noData = m.Fill, m.noData
			overviews = append(overviews, overview)
		}
	}
	return overviews, nil
}
