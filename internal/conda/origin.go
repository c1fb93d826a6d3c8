package conda

import (
	"os"
	"path/filepath"
	"strings"

	"archc/internal/files"
	"archc/internal/list"
	"archc/internal/text"
)

var (
	// A channel is a name, an address or a folder. Anything else, such as "<unknown>", cannot be installed from.
	validChannel = text.Pattern(`^[\w/][\w.:/%+~ -]*$`)
	notOfChannel = text.Pattern(`^https://conda\.anaconda\.org/|/(linux-\w+|win-\w+|osx-\w+|noarch)/?$`)
	secret       = text.Pattern(`//[^/]*@|/t/[^/]+`) // a password, or a token
	toolInLine   = text.Pattern(`(?m)^# cmd: \S*?(micromamba|mamba|conda)(?:/__main__\.py)? `)
)

// Channels lists those that an environment's packages came from, first that of the one named. It is nil if that is not known.
func Channels(prefix, name string) []string {
	var own, others []string
	entries, _ := os.ReadDir(filepath.Join(prefix, recordFolder))
	for _, e := range entries {
		switch channel := channelIn(filepath.Join(prefix, recordFolder, e.Name())); {
		case channel == "":
		case recorded(e.Name(), "").Name == name:
			own = []string{channel}
		default:
			others = append(others, channel)
		}
	}
	if own == nil {
		return nil
	}
	return append(own, list.Filter(list.Distinct(others), func(channel string) bool { return channel != own[0] })...)
}

func channelIn(record string) string {
	r, closeFile, err := files.OpenRegular(record)
	if err != nil {
		return ""
	}
	defer closeFile()
	channel := secret().ReplaceAllStringFunc(field[string](r, "channel"), func(found string) string {
		if strings.HasPrefix(found, "//") {
			return "//"
		}
		return ""
	})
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
