package cure

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"archc/compiler/mirror"
	"archc/internal/files"
	"archc/internal/list"
	"archc/internal/record"
	"archc/internal/text"
)

const headersFolder = "cures"

// Flags returns the arguments, for nvcc or for a C++ compiler, of all the cures but those that raise the standard. It
// writes their headers beside the mirrors, since a dependency file will go on naming them.
func Flags(cures []Cure) (args []string, err error) {
	for _, c := range cures {
		switch {
		case c.Include != "":
			args = append(args, "-include", c.Include)
		case c.Define != "":
			args = append(args, "-D"+c.Define)
		case c.Prelude != "":
			more, err := c.writeHeader()
			if err != nil {
				return nil, err
			}
			args = append(args, more...)
		}
	}
	return args, nil
}

func (c Cure) writeHeader() (args []string, err error) {
	folder, err := mirror.StoreFolder(headersFolder + "/" + files.Key(c.Header, c.Prelude))
	if err == nil {
		err = os.MkdirAll(filepath.Join(folder, filepath.Dir(c.Header)), 0o755)
	}
	if err != nil {
		return nil, err
	}
	path := filepath.Join(folder, "cure.h")
	args = []string{"-include", path}
	if c.Header != "" {
		path, args = filepath.Join(folder, c.Header), []string{"-isystem", folder}
	}
	content := "// Written by archc: " + c.Reason + ".\n#pragma once\n" + c.Prelude + "\n"
	return args, files.Write(path, []byte(content), 0o644)
}

// Standard returns the two digits of the newest standard that any of the cures asks for, or "".
func Standard(cures []Cure) string {
	return slices.Max(append(list.Map(cures, func(c Cure) string { return c.Standard }), ""))
}

// Told returns the cures of some sources as `archc run` is told of them.
func Told(cures []Cure, sources []string) []record.Cure {
	return list.Map(cures, func(c Cure) record.Cure {
		return record.Cure{Sources: sources, Added: c.String(), Reason: c.Reason, Change: c.Change}
	})
}

// String says what the cure adds.
func (c Cure) String() string {
	switch {
	case c.Include != "":
		return "-include " + c.Include
	case c.Standard != "":
		return "-std=c++" + c.Standard
	case c.Define != "":
		return "-D" + c.Define
	case c.Header != "":
		return "a " + c.Header + " of archc's"
	}
	return "a header of archc's"
}

// AnySetsUpHeaders is SetsUpHeaders for the files at some paths.
func AnySetsUpHeaders(sources []string) bool {
	const largest = 64 << 20
	return slices.ContainsFunc(sources, func(path string) bool {
		content, _ := files.ReadRegular(path, largest)
		return SetsUpHeaders(content)
	})
}

var errorLine = text.Pattern(`[^\s:][^\n:]*(?:\(\d+\)|:\d+(?::\d+)?): (?:fatal |catastrophic )?error\b[^\r\n]*` +
	`|(?:cannot find -l|undefined reference to )[^\r\n]*`)

// Errors returns the first lines of a compiler's output that tell of an error in a file, or in the link.
func Errors(said string) []string {
	const most = 20
	return errorLine().FindAllString(colour().ReplaceAllString(said, ""), most)
}

var inOwnHeader = text.Pattern(`^[^:(]*/` + headersFolder + `/[0-9a-f]+/`)

// Left returns the errors that remain in spite of some cures. There are none if a cure's own header does not compile,
// for then the first errors still stand.
func Left(said string) []string {
	if errors := Errors(said); !slices.ContainsFunc(errors, inOwnHeader().MatchString) {
		return errors
	}
	return nil
}

// InVain says what is left of a failure after some cures. That is often nearer to the cause than the first error.
func InVain(cures []Cure, said string) string {
	const most = 3
	left := Left(said)
	left = left[:min(len(left), most)]
	words := "it does not compile with " + strings.Join(text.Strings(cures), ", ") + " either"
	if len(left) == 0 {
		return words
	}
	return words + ":\n" + strings.Join(left, "\n")
}
