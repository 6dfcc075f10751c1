//go:build !unix

package source

func stampOf(string) stamp { return stamp{} }

func descriptorLimit() int { return ampleDescriptors }
