package cf

import (
	"fmt"
	"slices"

	"github.com/firecube/firecube/ingestor"
)

// maxWhole bounds the elements of a variable that is read in one piece.
const maxWhole = 1 << 28

func wholeLength(v *ingestor.Variable) (int, error) {
	if v.Unsupported != nil {
		return 0, fmt.Errorf("%s: %w", v.Name, v.Unsupported)
	}
	length := 1.0
	for _, size := range v.Shape {
		length *= float64(size)
	}
	if length > maxWhole {
		return 0, fmt.Errorf("%s: %.0f values are more than the %d that are read at once", v.Name, length, maxWhole)
	}
	return int(length), nil
}

// ReadRaw returns all of a variable's stored values, little-endian.
func ReadRaw(v *ingestor.Variable) ([]byte, error) {
	length, err := wholeLength(v)
	if err != nil {
		return nil, err
	}
	if v.Data == nil || v.Type.Size() == 0 {
		return nil, fmt.Errorf("%s: it holds %s values, not numbers", v.Name, v.Type)
	}
	raw := make([]byte, length*v.Type.Size())
	if length == 0 {
		return raw, nil
	}
	if err := v.Data.Read(ingestor.Whole(v.Shape), raw); err != nil {
		return nil, fmt.Errorf("%s: %w", v.Name, err)
	}
	return raw, nil
}

// ReadFloats returns all of a variable's values, unpacked, with NaN for missing ones.
func ReadFloats(v *ingestor.Variable) ([]float64, error) {
	raw, err := ReadRaw(v)
	if err != nil {
		return nil, err
	}
	if !isReal(v.Type) && v.Type != ingestor.Bool {
		return nil, fmt.Errorf("%s: it holds %s values, not real numbers", v.Name, v.Type)
	}
	values := make([]float64, len(raw)/v.Type.Size())
	EncodingOf(v.Type, v.Attrs).Decode(values, raw)
	return values, nil
}

// MissingTexts returns the texts, other than the empty one, that a variable's attributes mark as missing.
func MissingTexts(attrs ingestor.Attrs) (missing []string) {
	for _, name := range MarkerNames {
		texts, isList := attrs[name].([]string)
		if !isList && attrs[name] != nil {
			texts = []string{fmt.Sprint(attrs[name])}
		}
		for _, text := range texts {
			if text != "" && !slices.Contains(missing, text) {
				missing = append(missing, text)
			}
		}
	}
	return missing
}

// ReadText returns all of a String variable's values.
func ReadText(v *ingestor.Variable) ([]string, error) {
	length, err := wholeLength(v)
	if err != nil {
		return nil, err
	}
	if v.Text == nil {
		return nil, fmt.Errorf("%s: it holds %s values, not text", v.Name, v.Type)
	}
	values := make([]string, length)
	if err := v.Text.ReadText(ingestor.Whole(v.Shape), values); err != nil {
		return nil, fmt.Errorf("%s: %w", v.Name, err)
	}
	return values, nil
}
