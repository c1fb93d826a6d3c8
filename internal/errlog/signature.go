package errlog

// This file knows the errors that people meet with CUDA. They are data, in the folder table.

import (
	"cmp"
	"embed"
	"strconv"
	"strings"
	"sync"

	"archc/archdb"
	"archc/internal/fix"
	"archc/internal/text"
	"archc/internal/toolkits"
)

//go:embed table/*.toml
var signatureTable embed.FS

// Signature is a row of the table, whose README describes the fields.
type Signature struct {
	Name                 string
	Text, Beside, Unless []Pattern
	Code                 int
	OldCode              int `toml:"old_code"`
	Hides                []string
	IsWeak               bool `toml:"weak"`
	IsHarmless           bool `toml:"harmless"`
	NeedsFault           bool `toml:"needs_fault"`
	Cause, Cleared       string
	Fix, Command         string
	Look                 []string
	Shows                Symptom
}

// Symptom is what an error proves of the code that failed, or of its build.
type Symptom string

// The symptoms.
const (
	NoImage      Symptom = "no-image"
	NoFunction   Symptom = "no-function" // likewise, or its toolkit clashes with PyTorch's
	OnlyPTX      Symptom = "only-ptx"
	Unreadable   Symptom = "unreadable" // to the driver
	TooNew       Symptom = "too-new"    // for the driver
	NoDeviceCode Symptom = "no-device-code"
	CPUTorch     Symptom = "cpu-torch"
	DoesNotLoad  Symptom = "does-not-load"

	NoGPU           Symptom = "no-gpu"
	RefusedCompiler Symptom = "refused-compiler"
	OldCompiler     Symptom = "old-compiler" // for the C++ that the sources need
	NoCompiler      Symptom = "no-compiler"
)

// all decodes the embedded table. It is part of the program, so a fault in it is a bug that every test finds.
var all = sync.OnceValue(func() (rows []Signature) {
	entries, _ := signatureTable.ReadDir("table")
	for _, entry := range entries {
		var file struct{ Error []Signature }
		archdb.DecodeTable(signatureTable, "table/"+entry.Name(), &file)
		for _, s := range file.Error {
			if s.Cause == "" { // more patterns for the row above
				more := rows[len(rows)-1]
				more.Text, more.Beside, more.Unless = s.Text, s.Beside, s.Unless
				s = more
			}
			rows = append(rows, s)
		}
	}
	return rows
})

// Match is a signature in a log.
type Match struct {
	Signature
	Groups    [2]string // of its pattern
	ByOldCode bool      // it matched by that alone
}

// Words fills in the cause and the usual fix, if it has one.
func (m Match) Words(targets []archdb.Target) (cause string, remedy fix.Fix) {
	builtBy := ""
	if arch, ok := archdb.ParseArch(m.Groups[0]); ok {
		builtBy = arch.BuiltBy()
	}
	gcc, _ := strconv.Atoi(m.Groups[0])
	cuda, _ := archdb.ParseCUDA(m.Groups[1])
	words := strings.NewReplacer("{1}", m.Groups[0], "{2}", m.Groups[1], "{toolkits}", cmp.Or(builtBy, "another toolkit"))
	commands := strings.NewReplacer( // nothing from the log goes into a command as it is
		"{install}", toolkits.InstallCommand(cuda).String(),
		"{gcc}", toolkits.UseGCC(gcc).String(),
		"{run}", text.Command("archc", "run", "--target", cmp.Or(archdb.Names(targets), "GPU")),
	)
	return words.Replace(m.Cause), fix.Fix{Advice: words.Replace(m.Fix), Command: fix.Shell(commands.Replace(m.Command))}
}
