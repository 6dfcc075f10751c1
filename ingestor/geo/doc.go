// Package geo says where data lies on the earth: which variable is a longitude,
// what reference system a grid has, and how to convert between the two. It knows
// no file format and no output format.
package geo
