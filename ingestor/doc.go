// Package ingestor is the plugin SDK: what a product, a transform or any other
// plugin is given, and what it gives back. It knows nothing of the engine, the
// log or the storage drivers.
//
// A plugin is a struct that is given to [Register], with the methods of its
// [Kind]. Its settings are tagged fields:
//
//	Level int    `option:"level" default:"3" help:"How hard to try."`
//	Mode  string `option:"mode" choices:"fast|exact" required:"true"`
//	Token string `option:"token" secret:"true"`
//
// The tag shapes:"values" has the output remember a setting, so that a later run need not
// repeat it and cannot contradict it. A transform's settings are remembered unless they are
// secret or tagged shapes:"nothing". The page docs/reference/settings.md lists the other kinds.
//
// The fields of an embedded struct count too. A pointer field stays nil unless set.
package ingestor
