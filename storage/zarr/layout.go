package zarr

import "github.com/firecube/firecube/ingestor"

// CodecsOf returns the codecs that decode the chunks of another format as they lie in their file. The
// settings that only encoding needs are fixed, so that files which differ in those get the same.
func CodecsOf(layout *ingestor.Layout, kind ingestor.DataType) []Codec {
	list := CodecList{bytesCodec(layout.BigEndian)}
	for _, filter := range layout.Filters {
		switch filter {
		case ingestor.Zstd, ingestor.Blosc:
			list = append(list, Codec{Name: string(filter)})
		default:
			list = append(list, Codec{Name: numcodecs + string(filter)})
		}
	}
	codecs := list.For(kind)
	for i, c := range codecs {
		if c.Configuration == nil { // zarr-python wants one, even if it is empty
			codecs[i].Configuration = object{}
		}
	}
	return codecs
}
