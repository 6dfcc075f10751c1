// Package jobs writes the scripts with which a scheduler fills a cube's slots.
// It knows the schedulers' quoting rules, and nothing of cubes.
package jobs

import "github.com/firecube/firecube/chunkmanager"

// attempts is how often a range is tried before its job fails.
const attempts = 3

// Job is one worker command for many slot ranges.
type Job struct {
	// Name is the product's.
	Name string
	// Args are the worker's arguments, but for the slot flags.
	Args []Arg
	// Env are variables that the workers need and that are no secret.
	Env map[string]string
	// Ranges still have work. Each lies within one multiple of its group's slot size and the next.
	Ranges   []chunkmanager.SlotRange
	SlotSize map[string]int64
	// Owner is the user who can write the cube, if that is a folder.
	Owner *User
}

// User is an account, by its numbers.
type User struct{ ID, Group uint32 }

// Arg is literal text, followed by the value of an environment variable if it holds a secret.
type Arg struct {
	Text, Secret string
}

func (j Job) secrets() (names []string) {
	for _, arg := range j.Args {
		if arg.Secret != "" {
			names = append(names, arg.Secret)
		}
	}
	return names
}
