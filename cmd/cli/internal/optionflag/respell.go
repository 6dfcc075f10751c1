package optionflag

import (
	"regexp"
	"strings"

	"github.com/spf13/pflag"
)

// leadingKey matches the ways in which an error starts with an option's key.
var leadingKey = regexp.MustCompile(`^(?:([a-z][\w.]*)(:|=)|'([a-z][\w.]*)'( is (?:not )?a setting| needs --))`)

// Respell writes the keys that lead the clauses of an error as the flags that the user typed for them.
// A plugin knows only its keys, which is how a recipe and --option spell them. A key whose flag
// was not typed stays, since it may as well be the name of a variable.
func Respell(message string, flags *pflag.FlagSet) string {
	typed := typedFlags(flags)
	var respelled strings.Builder
	for line := range strings.Lines(message) {
		for clause := range strings.SplitAfterSeq(line, ": ") {
			respelled.WriteString(respellClause(clause, typed))
		}
	}
	return respelled.String()
}

func respellClause(clause string, typed map[string]*pflag.Flag) string {
	match := leadingKey.FindStringSubmatch(clause)
	if match == nil {
		return clause
	}
	flag, after := typed[match[1]+match[3]], match[2]+match[4]
	if flag == nil {
		return clause
	}
	if takesWord := flag.NoOptDefVal == ""; after == "=" && takesWord {
		after = " "
	}
	return "--" + flag.Name + after + clause[len(match[0]):]
}

// typedFlags returns the flags of options that were given, by key. A plugin leaves its own name out of its keys.
func typedFlags(flags *pflag.FlagSet) map[string]*pflag.Flag {
	typed := map[string]*pflag.Flag{}
	flags.Visit(func(flag *pflag.Flag) {
		own, isOption := flag.Value.(*value)
		if !isOption {
			return
		}
		typed[own.option.Name] = flag
		if _, key, isDotted := strings.Cut(own.option.Name, "."); isDotted && typed[key] == nil {
			typed[key] = flag
		}
	})
	return typed
}
