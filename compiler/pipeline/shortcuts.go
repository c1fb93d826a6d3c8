package pipeline

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"archc/archdb/text"
)

// replaceWord puts a file in the place of another, where nvcc quoted it last.
func replaceWord(command, old, path string) (string, bool) {
	i := strings.LastIndex(command, `"`+old+`"`)
	if i < 0 {
		return command, false
	}
	return command[:i] + text.Quote(path) + command[i+len(old)+2:], true
}

// writesStubOf reports whether a task is the cicc whose stubs the host side includes.
func (t *task) writesStubOf(front *task) bool {
	return t.Tool == Cicc && filepath.Base(t.value(stubFile)) == front.value(stubFile)
}

// startCiccEarly frees each cicc from cudafe++, from which it takes only the module id. One that starts before
// the id is there makes its own, and is run again if the two differ.
func (r *run) startCiccEarly() {
	front := r.byTool(FrontEnd)
	if len(front) != 1 {
		return
	}
	id := front[0].value(idFile)
	for i, t := range r.byTool(Cicc) {
		own := filepath.Join(r.Scratch, fmt.Sprint("module_id.", i))
		early, ok := replaceWord(t.Command, id, own)
		if !ok || !slices.Contains(t.needs, front[0]) {
			continue
		}
		t.needs = slices.DeleteFunc(t.needs, func(n *task) bool { return n == front[0] })
		plain := t.command
		t.prepare = func() {
			if t.command = plain; front[0].state != done {
				t.command, t.confirm = strings.Replace(early, idFile, generateID+" "+idFile, 1), &check{front[0], func() bool { return sameFile(id, own) }}
			}
		}
	}
}

func sameFile(a, b string) bool {
	x, errX := os.ReadFile(a)
	y, errY := os.ReadFile(b)
	return errX == nil && errY == nil && bytes.Equal(x, y)
}

// plainFlag matches the host compiler's options under which an object does not depend on its own name, and
// compiling and then assembling gives what one call does.
var plainFlag = text.Pattern(`^([^-@].*|-[cxw]|-[DUIO].*|-i(system|nclude|quote).*|-std=.*|-W[^,]*|-m.*|-g[0-3]?|-pthread|-pipe|-pedantic.*|-B.*|--sysroot.*|` +
	`-f(no-)?(PIC|pic|PIE|pie|visibility.*|openmp|exceptions|rtti|strict-.*|wrapv|stack-protector.*|omit-frame-pointer|plt|` +
	`(function|data)-sections|diagnostics-color.*|message-length=.*|tree-vectorize|fast-math|permissive|(debug|file|macro)-prefix-map=.*))$`)

func (t *task) isPlain() bool {
	return !slices.ContainsFunc(t.words[1:], func(word string) bool { return word != "-o" && !plainFlag().MatchString(word) })
}

var (
	dataLines = text.Pattern(`(?m)(^"\.quad [^\n]*\n)+`)
	dataSize  = text.Pattern(`fatbinData\[\d+\]`)
)

// hollowOut splits the C file that embeds a fatbin into its data, as assembly, and the same file with an
// include of that in the data's place.
func hollowOut(embedded []byte, include string) (shell, data []byte) {
	at := dataLines().FindIndex(embedded)
	if at == nil {
		return nil, nil
	}
	data = bytes.ReplaceAll(bytes.ReplaceAll(embedded[at[0]:at[1]], []byte(`\n"`), nil), []byte(`"`), nil)
	shell = slices.Concat(embedded[:at[0]], []byte(`".include \"`+include+`\"\n"`+"\n"), embedded[at[1]:])
	return dataSize().ReplaceAll(shell, []byte("fatbinData[]")), data
}

var (
	plainPath = text.Pattern(`^[\w./+-]+$`)
	gccName   = text.Pattern(`(^|-)(gcc|g\+\+|c\+\+|cc)(-[\d.]+)?$`)
)

// overlapHost lets the host compile run beside the device code. It needs one cicc's stub, and takes the fatbin
// only as data. So it compiles to assembly against a fatbin of that cicc's PTX alone, with the data hollowed
// out, and the assembler includes the real data at the end. Should the real file differ in anything else, the
// plain host compile is run instead.
func (r *run) overlapHost() {
	hosts, front, fat := r.byTool(Host), r.byTool(FrontEnd), r.byTool(Fatbinary)[0]
	if len(hosts) != 1 || len(front) != 1 || !hosts[0].isPlain() || !plainPath().MatchString(r.Scratch) ||
		r.Keep || !gccName().MatchString(filepath.Base(hosts[0].words[0])) || strings.Contains(front[0].Command, "--clang") {
		return
	}
	host := hosts[0]
	i := slices.IndexFunc(r.tasks, func(t *task) bool { return t.writesStubOf(front[0]) && strings.HasSuffix(t.Output, ".ptx") })
	assembly, include, whole := filepath.Join(r.Scratch, "host.s"), filepath.Join(r.Scratch, "fatbin.s"), filepath.Join(r.Scratch, "whole.fatbin.c")
	compile, ok := replaceWord(host.Command, host.Output, assembly)
	realFatbin, fatOK := replaceWord(fat.command, fat.Output, whole)
	if i < 0 || !ok || !fatOK || !strings.Contains(compile, " -o "+assembly) {
		return
	}
	stub := r.tasks[i]
	sample := slices.DeleteFunc(slices.Clone(fat.words), func(word string) bool { return strings.HasPrefix(word, "--image3=") })
	if len(sample) == len(fat.words) {
		return
	}
	sample = append(sample, "--image3=kind=ptx,sm="+strings.TrimPrefix(stub.value("-arch"), "compute_")+",file="+stub.Output)

	var shell []byte
	finish := &task{Step: &Step{Tool: Assemble, Input: host.Input}, needs: []*task{host, fat}}
	plain := host.command
	fat.command = realFatbin
	host.needs, host.command = []*task{front[0], stub}, strings.Replace(compile, " -o "+assembly, " -S -o "+assembly, 1)
	host.before = func(ctx context.Context) error {
		if r.succeeds(ctx, text.Command(sample...)) {
			embedded, _ := os.ReadFile(fat.Output)
			shell, _ = hollowOut(embedded, include)
		}
		if shell == nil {
			host.command = "true"
			return nil
		}
		return os.WriteFile(fat.Output, shell, 0o600)
	}
	finish.before = func(context.Context) error {
		embedded, err := os.ReadFile(whole)
		if realShell, data := hollowOut(embedded, include); shell != nil && bytes.Equal(realShell, shell) {
			assemble, _ := replaceWord(plain, host.Input, assembly)
			finish.command = strings.Replace(assemble, " -x c++ ", " -x assembler -w ", 1)
			return os.WriteFile(include, data, 0o600)
		}
		finish.command = plain
		return errors.Join(err, os.WriteFile(fat.Output, embedded, 0o600))
	}
	r.tasks = append(r.tasks, finish)
}
