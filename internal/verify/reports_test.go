package verify

import (
	"encoding/xml"
	"fmt"
	"strings"
	"testing"

	"archc/archdb"
	"archc/internal/ui"
	"archc/testdata/fixture"
)

func TestJUnitFailsExactlyWhenTheReportDoes(t *testing.T) {
	enter(t)
	for words, want := range map[string]string{
		"targets=t4,a100 good.so chooses.whl":  "4 0",
		"targets=t4,a100 ampere.so good.so":    "4 1",
		"targets=a100 strict=true ampere.so":   "1 1",
		"targets=orin good.so":                 "2 1",
		"targets=t4,orin good.so arm.so":       "4 0",
		"targets=t4 host.so cut.so":            "2 2",
		"targets=a100,h100 strangers.whl site": "6 6",
	} {
		r := Run(request(t, words))
		var j JUnit
		fixture.Check(t, xml.Unmarshal(JUnitOf(r).Encode(), &j))
		if got := fmt.Sprint(j.Tests, j.Failures); got != want || r.OK != (j.Failures == 0) {
			t.Errorf("%s: got %s cases and failures, want %s, in\n%s", words, got, want, j.Encode())
		}
	}
}

func TestMarkdownKeepsNamesAsText(t *testing.T) {
	enter(t)
	const name = "a|`b`<i>@c.so"
	fixture.Files{name: fixture.Shared("sm_80 kernel=```")}.Write(t, ".")
	var text strings.Builder
	PrintMarkdown(ui.Markdown{Out: &text}, Run(request(t, "targets=t4,a100 "+name)), false)
	for _, want := range []string{
		"### ❌ archc verify: not ok\n", "\n| `` a\\|`b`<i>@c.so `` | ❌ fail | ✅ native |\n",
		"\n#### `` a|`b`<i>@c.so ``\n\n```text\nt4: no image runs on sm_75", "#### What to do\n",
	} {
		if !strings.Contains(text.String(), want) {
			t.Errorf("want %q in\n%s", want, &text)
		}
	}
}

func TestAComparisonInEachFormat(t *testing.T) {
	enter(t)
	req, standard := request(t, "targets=t4,a100 ampere.so")
	r, changes, err := Against("good.so", req, standard)
	fixture.Check(t, err)
	var text strings.Builder
	PrintChangesInMarkdown(ui.Markdown{Out: &text}, r, changes, false)
	if want := "| `native` | ❌ fail | ❌ worse | `t4` |"; !strings.Contains(text.String(), want) {
		t.Errorf("want %q in\n%s", want, &text)
	}
	j := JUnitOfChanges(r, changes)
	fixture.WantEqual(t, "cases and failures", fmt.Sprint(j.Tests, j.Failures), "2 1")
}

func TestCostsAndTheirGrowth(t *testing.T) {
	enter(t)
	build := func(kernels ...fixture.Kernel) string {
		image := fixture.Image{Code: archdb.Capability(80).Plain().As(archdb.SASS), Kernels: kernels, Packing: "lz4"}
		return fixture.Library{Built: [][]byte{fixture.Container(image)}}.String()
	}
	wide := fixture.Kernel{Name: "_Z4tileILi64EEvPf", Length: 30, Registers: 200, Stack: 128}
	narrow := fixture.Kernel{Name: "_Z4tileILi16EEvPf", Length: 6, Registers: 32}
	spilling := narrow
	spilling.Stack = 16
	fixture.Files{
		"old.so": build(wide, narrow, fixture.Kernel{Name: "gone"}),
		"new.so": build(wide, spilling, fixture.Kernel{Name: "fresh", Length: 2, Registers: 8}),
	}.Write(t, ".")
	req, _ := request(t, "new.so")
	compared, err := InspectAgainst("old.so", req)
	fixture.Check(t, err)
	text := printed(func(p ui.Printer) {
		PrintListing(p, Inspect(req, true), nil, false)
		PrintListing(p, compared, nil, false)
	})
	for _, want := range []string{
		"sm_80 640 B 200 128 0 tile (2 instances) sm_80 64 B 8 0 0 fresh",
		"sm_80 672 B 704 B +32 B", "+64 B 8 0 0 fresh (new)",
		"+0 B 200 0 -> 16 0 tile", // though another instance has a larger stack
		"2 kernels grew, and 1 shrank or went",
	} {
		if !strings.Contains(strings.Join(strings.Fields(text), " "), want) {
			t.Errorf("want %q in\n%s", want, text)
		}
	}
	if _, err := InspectAgainst("host.so", req); err == nil {
		t.Error("a baseline without kernels is taken")
	}
}
