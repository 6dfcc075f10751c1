package view

import "github.com/firecube/firecube/ingestor/cf"

// Encoding is how the form's stored values stand for numbers.
func (f Form) Encoding() cf.Encoding { return f.encoding }

// Decode fills dst with the numbers that raw stands for, and NaN for missing ones.
func (f Form) Decode(dst []float64, raw []byte) { f.encoding.Decode(dst, raw) }

// DecodedBy returns the form of plain numbers of some encoding.
func DecodedBy(encoding cf.Encoding) Form { return Form{Type: encoding.Type, encoding: encoding} }
