// Package policy reads archc's settings, and says which of their rules apply to a file.
//
// Load is the way in. It takes each key from the flags, the environment, a mirror's pins or archc.toml, in that order,
// and remembers where the value came from; keys.go has one row for each key.
//
// A Rule makes an exception for some sources. Its patterns are matched against a Place: a file with the projects around
// it, so that a pattern applies where its author meant, wherever the project is unpacked.
package policy
