// Package csv is the product that reads delimited text files.
package csv
