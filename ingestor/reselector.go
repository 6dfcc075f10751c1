package ingestor

// Reselector applies a selection to a variable that has been given another name, and had the path former.
// It returns the variable as it is to be kept, or nil.
type Reselector func(v *Variable, former string) (*Variable, error)
