package doctor

import (
	"fmt"
	"path/filepath"
	"slices"

	"archc/archdb"
	"archc/internal/fatbin"
	"archc/internal/list"
	"archc/internal/text"
	"archc/internal/ui"
	"archc/internal/verdict"
)

// The reasons why a file does not load as it should.
const (
	missingLibrary verdict.Reason = "missing-library"
	missingVersion verdict.Reason = "missing-version"
	missingSymbol  verdict.Reason = "missing-symbol"
	hiddenLibrary  verdict.Reason = "hidden-library"
)

func wordLoading(c DoesNotLoad) string {
	switch f := list.FirstOr(c.Faults, LoadFault{}); {
	case f.Weight == Risky:
		return c.Package + " gets other libraries than its own"
	case f.Weight == AfterTorch:
		return c.Package + " loads only after `import torch`"
	case f.Hidden == "" && archdb.SupplierOf(f.Symbol) == archdb.FromTorch:
		return c.Package + " will not load, as it was built for another PyTorch"
	}
	return c.Package + " will not load"
}

// loadFaults names one symbol of each file, and counts the others.
func loadFaults(faults []LoadFault) []FaultJSON {
	var worded []FaultJSON
	for i, f := range faults {
		isAlike := func(g LoadFault) bool { return g.File == f.File && g.Symbol != "" && f.Symbol != "" }
		if !slices.ContainsFunc(faults[:i], isAlike) {
			worded = append(worded, loadFault(f, len(list.Filter(faults[i+1:], isAlike))))
		}
	}
	return worded
}

func loadFault(f LoadFault, moreSymbols int) FaultJSON {
	who := "it"
	if f.By != "" {
		who = "its " + filepath.Base(f.By)
	}
	fault := FaultJSON{Path: f.File}
	lacking := "which none of its libraries has"
	if f.Found != "" {
		lacking = "which " + ui.ShortPath(f.Found) + " lacks"
	}
	switch {
	case f.Symbol != "":
		symbol := ui.Clip(fatbin.Demangle(f.Symbol), false)
		if moreSymbols > 0 {
			symbol += fmt.Sprintf(" and %s more", text.Count(moreSymbols, "symbol"))
		}
		fault.Reason, fault.Message = missingSymbol, fmt.Sprintf("%s needs %s, %s", who, symbol, lacking)
	case f.Version != "":
		fault.Reason, fault.Message = missingVersion, fmt.Sprintf("%s needs version %s, %s", who, f.Version, lacking)
	case f.Found != "":
		fault.Reason, fault.Message = hiddenLibrary, "it gets "+ui.ShortPath(f.Found)
	case f.Damaged != "":
		fault.Reason, fault.Message = missingLibrary, fmt.Sprintf("%s needs %s, which is damaged or cut short", who, ui.ShortPath(f.Damaged))
	case f.Elsewhere != "":
		fault.Reason, fault.Message = missingLibrary, fmt.Sprintf("%s needs %s, and the loader does not look in %s", who, f.Library, ui.ShortPath(filepath.Dir(f.Elsewhere)))
	default:
		fault.Reason, fault.Message = missingLibrary, fmt.Sprintf("%s needs %s, which the loader does not find", who, f.Library)
	}
	if f.Hidden != "" {
		fault.Message += "; that is on LD_LIBRARY_PATH, and hides " + ui.ShortPath(f.Hidden)
	} else if f.Instead != "" && f.Elsewhere == "" {
		fault.Message += "; there is only " + f.Instead
	}
	return fault
}
