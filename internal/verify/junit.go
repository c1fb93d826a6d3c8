package verify

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"slices"
	"strings"

	"archc/internal/files"
	"archc/internal/list"
	"archc/internal/text"
	"archc/internal/ui"
	"archc/internal/verdict"
)

// JUnit is a report as CI systems read the results of tests. It has a failure exactly if the report is not OK.
type JUnit struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suites []junitSuite `xml:"testsuite"`
}

type junitCounts struct {
	Name     string `xml:"name,attr"`
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
}

type junitSuite struct {
	junitCounts
	Skipped int         `xml:"skipped,attr"`
	Cases   []junitCase `xml:"testcase"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Failure *junitMessage `xml:"failure"`
	Skipped *junitMessage `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitMessage struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
	Details string `xml:",chardata"`
}

// JUnitOf returns a case for each target and each package, or file that is in none.
func JUnitOf(r Report) JUnit {
	j := JUnit{junitCounts: junitCounts{Name: "archc verify"}}
	entries := entriesOf(r)
	for n, name := range distinctNames(entries) {
		var cases []junitCase
		for i := range r.Targets {
			cases = append(cases, caseOf(r.only(entries[n].files, i)))
		}
		j.add(name, cases)
	}
	if !r.Standard.isServed(r.Unserved, r.Targets) {
		var cases []junitCase
		for _, t := range r.Unserved {
			failure := &junitMessage{
				Message: "no file is for the CPU of " + t.String(), Type: string(verdict.OtherHost),
			}
			cases = append(cases, junitCase{Name: t.String(), Failure: failure})
		}
		j.add("all files", cases)
	}
	return j
}

// distinctNames names entries so that a CI system can tell them apart, as it must two wheels of one release.
func distinctNames(entries []entry) []string {
	names := list.Map(entries, entry.name)
	count := map[string]int{}
	for _, name := range names {
		count[name]++
	}
	for i, e := range entries {
		if count[names[i]] > 1 {
			names[i] += " in " + ui.ShortPath(strings.TrimRight(e.folder(), "/!"))
		}
	}
	return names
}

// only returns the report on some of its files and the i-th of its targets.
func (r Report) only(some []*File, i int) Report {
	part := Report{Targets: r.Targets[i : i+1], Files: some}.WithRows(func(f File) File {
		f.Findings = f.Findings[i : i+1]
		return f
	})
	return Pass(part, r.Standard)
}

// caseOf describes a report on one entry and one target.
func caseOf(r Report) junitCase {
	c, v := junitCase{Name: r.Targets[0].String()}, VerdictOf(r.Files, 0)
	var details strings.Builder
	p := ui.Printer{Out: &details}
	for _, line := range newWording(r, false).of(entry{r.Files[0].Owner, r.Files}) {
		p.Line(line)
	}
	printFixes(p, r, false)
	failing := list.Filter(r.Files, func(f *File) bool { return !f.OK })
	switch {
	case len(failing) > 0:
		worst := slices.MaxFunc(failing, func(a, b *File) int {
			return a.Findings[0].Verdict.Compare(b.Findings[0].Verdict)
		})
		x, warning := worst.Findings[0], list.FirstOr(worst.Warnings, verdict.Warning{})
		c.Failure = &junitMessage{
			Message: text.Printable(fmt.Sprintf("%s: %s", v, cmp.Or(x.Message, warning.Message))),
			Type:    string(cmp.Or(x.Reason, warning.Reason)), Details: details.String(),
		}
	case v == verdict.NA:
		c.Skipped = &junitMessage{Message: text.Printable(r.Files[0].Findings[0].Message)}
	default:
		c.Output = string(v) + "\n" + details.String()
	}
	return c
}

// JUnitOfChanges returns a case for each target of a comparison with a baseline.
func JUnitOfChanges(r Report, changes []Change) JUnit {
	j := JUnit{junitCounts: junitCounts{Name: "archc verify"}}
	j.add("baseline", list.Map(changes, func(change Change) junitCase {
		c, summary := junitCase{Name: change.Target}, fmt.Sprintf("%s before, and %s now", change.Before, change.Now)
		if !change.IsWorse {
			c.Output = summary
			return c
		}
		var details strings.Builder
		printWorse(ui.Printer{Out: &details}, r, []Change{change}, false)
		c.Failure = &junitMessage{Message: "worse: " + summary, Type: "worse", Details: details.String()}
		return c
	}))
	return j
}

func (j *JUnit) add(name string, cases []junitCase) {
	s := junitSuite{junitCounts: junitCounts{Name: text.Printable(name), Tests: len(cases)}, Cases: cases}
	for i, c := range cases {
		s.Cases[i].Class = s.Name
		if c.Failure != nil {
			s.Failures++
		}
		if c.Skipped != nil {
			s.Skipped++
		}
	}
	j.Tests += s.Tests
	j.Failures += s.Failures
	j.Suites = append(j.Suites, s)
}

// IsJUnitFile reports whether a file holds test cases, such as those of an earlier run.
func IsJUnitFile(path string) bool {
	const longest = 64 << 20
	data, err := files.ReadRegular(path, longest)
	return err == nil && xml.Unmarshal(data, &JUnit{}) == nil
}

// Encode returns the file's bytes.
func (j JUnit) Encode() []byte {
	data, _ := xml.MarshalIndent(j, "", "  ") // nothing in it can fail
	return slices.Concat([]byte(xml.Header), data, []byte("\n"))
}
