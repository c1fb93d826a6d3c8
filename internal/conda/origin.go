package conda

import (
	"path/filepath"

	"archc/internal/files"
	"archc/internal/list"
	"archc/internal/text"
)

var (
	// A channel is a name, an address or a folder. Anything else, such as "<unknown>", cannot be installed from.
	validChannel = text.Pattern(`^[\w/][\w.:/%+~ -]*$`)
	notOfChannel = text.Pattern(`^https://conda\.anaconda\.org/|/(linux-\w+|win-\w+|osx-\w+|noarch)/?$`)
	secret       = text.Pattern(`(//)[^/]*@|/t/[^/]+`) // a password, or a token
	toolInLine   = text.Pattern(`(?m)^# cmd: \S*?(micromamba|mamba|conda)(?:/__main__\.py)? `)
)

// Channels lists the channels that an environment's packages came from, and first the named package's. It returns nil
// if that package's channel is not known.
func Channels(prefix, name string) []string {
	var own string
	var all []string
	for _, record := range recordsIn(prefix) {
		channel := channelIn(record)
		if channel == "" {
			continue
		}
		all = append(all, channel)
		if recorded(record, "").Name == name {
			own = channel
		}
	}
	if own == "" {
		return nil
	}
	others := list.Filter(list.Distinct(all), func(channel string) bool { return channel != own })
	return append([]string{own}, others...)
}

// channelIn returns a record's channel as a user would write it, without any secret, or "".
func channelIn(record string) string {
	channel := secret().ReplaceAllString(fieldIn[string](record, "channel"), "$1")
	if channel = notOfChannel().ReplaceAllString(channel, ""); !validChannel().MatchString(channel) {
		return ""
	}
	return channel
}

// LastTool returns the program that last changed an environment: conda, mamba or micromamba.
func LastTool(prefix string) string {
	history, _ := files.ReadRegular(filepath.Join(prefix, recordFolder, "history"), maxRecord)
	tool := "conda"
	for _, m := range toolInLine().FindAllSubmatch(history, -1) {
		tool = string(m[1])
	}
	return tool
}
