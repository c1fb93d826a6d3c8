package pipeline

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestSplitCommand(t *testing.T) {
	env := []string{"CICC_PATH=/my tools"}
	for command, want := range map[string]string{
		`"$CICC_PATH/cicc" -o "a b"`:     `["/my tools/cicc" "-o" "a b"]`,
		`gcc -D "X=\"a\nb\"" -D 'Y=$1'`:  `["gcc" "-D" "X=\"a\\nb\"" "-D" "Y=$1"]`,
		`fatbinary --create="k.fatbin" `: `["fatbinary" "--create=k.fatbin"]`,
		`gcc -D "X=$HOME"`:               "[]",
		"gcc -D \"X=`id`\"":              "[]",
		`gcc -I ~/include`:               "[]",
		`gcc *.c`:                        "[]",
		`gcc k.c 2>log`:                  "[]",
		`X=1 gcc k.c`:                    "[]",
	} {
		if args, err := splitCommand(command, env); fmt.Sprintf("%q", args) != want || (err != nil) != (want == "[]") {
			t.Errorf("%s: got %q, %v", command, args, err)
		}
	}
}

// nvcc gives each line to /bin/sh, so whatever is accepted must mean what it does there.
func TestSplitCommandAgreesWithTheShell(t *testing.T) {
	pieces := rapid.SampledFrom([]string{
		" ", " ", "a", "-D", "=", ",", "#", "é", `"`, `"`, `'`, `\`, `\"`, `\\`, `\n`,
		"$", "$V", "${V}", `"$V"`, "~", "*", "{a,b}", "!", "(",
	})
	env := []string{"V=x y*"}
	rapid.Check(t, func(t *rapid.T) {
		for range 5 {
			command := `printf '%s\0' first ` + strings.Join(rapid.SliceOfN(pieces, 1, 7).Draw(t, "pieces"), "")
			args, err := splitCommand(command, env)
			if err != nil {
				continue
			}
			shell := exec.Command("/bin/sh", "-c", command)
			shell.Env = env
			if out, err := shell.Output(); err != nil || string(out) != strings.Join(args[2:], "\x00")+"\x00" {
				t.Fatalf("%s: got %q, and the shell %q, %v", command, args[2:], out, err)
			}
		}
	})
}
