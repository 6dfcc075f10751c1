package optionflag

import (
	"regexp"
	"strings"

	"github.com/spf13/pflag"
)

// leadingKey matches the ways in which an error starts with an option's key.
var leadingKey = regexp.MustCompile(`^(?:([a-z][\w.]*)(:|=)|'([a-z][\w.]*)'( is (?:not )?a setting| needs --))`)

// Respell writes the key that leads a clause of an error as the flag that the user typed for it.
// A plugin knows only its keys, which is how a recipe and --option spell them. A word stays if it may as
// well be a name: that of the blamed item, any that follows a key, and a key whose flag was not typed.
func Respell(message, blamed string, flags *pflag.FlagSet) string {
	typed := typedFlags(flags)
	var respelled strings.Builder
	for line := range strings.Lines(message) {
		respelled.WriteString(respellLine(line, blamed, typed))
	}
	return respelled.String()
}

func respellLine(line, blamed string, typed map[string]*pflag.Flag) string {
	start := 0
	for clause := range strings.SplitAfterSeq(line, ": ") {
		if rest, found := respellStart(line[start:], typed); found && clause != blamed+": " {
			return line[:start] + rest
		}
		start += len(clause)
	}
	return line
}

func respellStart(text string, typed map[string]*pflag.Flag) (_ string, found bool) {
	match := leadingKey.FindStringSubmatch(text)
	if match == nil {
		return "", false
	}
	flag, after, rest := typed[match[1]+match[3]], match[2]+match[4], text[len(match[0]):]
	if flag == nil || after == "=" && !startsWithValue(rest, flag) {
		return "", false
	}
	if takesWord := flag.NoOptDefVal == ""; after == "=" && takesWord {
		after = " "
	}
	return "--" + flag.Name + after + rest, true
}

// startsWithValue tells the setting time_step=1d from a file such as time_step=1d.nc.
func startsWithValue(text string, flag *pflag.Flag) bool {
	given := flag.Value.(*value).given
	return strings.HasPrefix(text, given+":") || strings.HasPrefix(text, given+" ")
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
