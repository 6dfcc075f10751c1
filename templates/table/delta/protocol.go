package delta

import (
	"fmt"
	"slices"
)

// Protocol says what readers and writers of a table must know.
type Protocol struct {
	MinReaderVersion int32    `json:"minReaderVersion"`
	MinWriterVersion int32    `json:"minWriterVersion"`
	ReaderFeatures   []string `json:"readerFeatures,omitzero"`
	WriterFeatures   []string `json:"writerFeatures,omitzero"`
}

const (
	// The plain versions need no feature but the implied ones.
	plainReader, plainWriter = 1, 2
	// From these versions on, a table lists its features by name.
	namingReader, namingWriter = 3, 7

	zonelessTimes = "timestampNtz"
)

var (
	impliedFeatures = []string{"appendOnly", "invariants"}
	knownFeatures   = append([]string{zonelessTimes, "vacuumProtocolCheck"}, impliedFeatures...)
)

func (p *Protocol) check() error {
	knownReader := p.MinReaderVersion == plainReader || p.MinReaderVersion == namingReader
	knownWriter := p.MinWriterVersion >= 1 && p.MinWriterVersion <= plainWriter || p.MinWriterVersion == namingWriter
	if !knownReader || !knownWriter {
		return fmt.Errorf("it needs reader version %d and writer version %d of the Delta protocol, "+
			"with features that firecube lacks", p.MinReaderVersion, p.MinWriterVersion)
	}
	for _, feature := range slices.Concat(p.ReaderFeatures, p.WriterFeatures) {
		if !slices.Contains(knownFeatures, feature) {
			return fmt.Errorf("it needs the Delta feature %q, which firecube lacks", feature)
		}
	}
	return nil
}

// with returns a protocol that has one more feature for readers and writers.
func (p *Protocol) with(feature string) *Protocol {
	writers := p.WriterFeatures
	if p.MinWriterVersion != namingWriter {
		writers = impliedFeatures
	}
	return &Protocol{
		MinReaderVersion: namingReader, ReaderFeatures: append(slices.Clip(p.ReaderFeatures), feature),
		MinWriterVersion: namingWriter, WriterFeatures: append(slices.Clip(writers), feature),
	}
}
