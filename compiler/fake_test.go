package compiler

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"archc/compiler/ccache"
	"archc/compiler/nvcc"
	"archc/internal/files"
	"archc/internal/list"
	"archc/testdata/fixture"
)

// The tests' toolkit is made up: each of its programs is a script that starts this test program, which then plays the
// program's part. So does the shim. A source holds only directives, one to a line:
//
//	fails 75       it does not compile for that architecture
//	host-fails 75  nor does its host side, if that architecture is among those built
//	hollow 75      its kernel has no body there
//	declares 75    it has one more kernel there
//	drops 75       nvcc succeeds, and leaves that architecture out
//	starves        the first compile is killed for lack of memory
//	hangs          nvcc writes a part of its output, and waits
const (
	roleVariable  = "FAKE_ROLE"
	callsVariable = "FAKE_CALLS" // a file that gets a line for each call of nvcc
)

// toolScript answers the shim's two questions itself, which is quicker.
const toolScript = `#!/bin/sh
case $1 in
--version) echo "Cuda compilation tools, release 12.9, V12.9.86" ;;
--list-gpu-code) echo sm_52 sm_60 sm_70 sm_75 sm_80 sm_86 sm_90 sm_120 ;;
*) FAKE_ROLE=${0##*/} exec "$FAKE_PROGRAM" "$@" ;;
esac
exit
`

// ccacheScript has one entry, for any line, and always takes k.o for the output.
const ccacheScript = `#!/bin/sh
[ "$1" = --get-config ] && exit
[ -e cached.o ] && exec cp cached.o k.o
$CCACHE_PREFIX "$@" && cp k.o cached.o
`

func TestMain(m *testing.M) {
	role, args := os.Getenv(roleVariable), os.Args[1:]
	switch miss := ccache.CurrentMiss(); {
	case miss != "":
		ServeCacheMiss(miss, args).Exit()
	case role == "shim":
		Main(args, nvcc.HomeFirst).Exit()
	case role == "nvcc":
		fakeNVCC(args)
	case role != "":
		fakeStep(role, args)
	default:
		os.Exit(m.Run())
	}
	syscall.Exit(0) // without the time that writing a coverage profile takes
}

func quit(status int, format string, args ...any) {
	fmt.Fprintf(os.Stderr, format+"\n", args...)
	syscall.Exit(status)
}

func read(path string) string {
	content, _ := os.ReadFile(path)
	return string(content)
}

// write makes a file, or prints if it has no path.
func write(path, content string) {
	if path == "" {
		fmt.Print(content)
	} else if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		quit(1, "fatal: %v", err)
	}
}

// fakeSource is the text of a source.
type fakeSource string

func (s fakeSource) says(words ...string) bool {
	return slices.Contains(strings.Split(string(s), "\n"), strings.Join(words, " "))
}

// mustCompile ends the program if a directive forbids any of the architectures.
func (s fakeSource) mustCompile(status int, directive string, archs ...string) {
	for _, arch := range archs {
		if s.says(directive, arch) {
			quit(status, "error: %s %s", directive, arch)
		}
	}
}

func (s fakeSource) preprocessed(arch string) string {
	text := fmt.Sprintln("hollow:", s.says("hollow", arch))
	if s.says("declares", arch) {
		text += "__attribute__((global)) void more();\n"
	}
	return text
}

func (s fakeSource) ptx(arch string) string {
	body := "ld.param.u64 %rd1, [p];\nst.global.u32 [%rd1], 1;\n"
	if s.says("hollow", arch) {
		body = ""
	}
	return ".version 8.8\n.target sm_" + arch + "\n.address_size 64\n" +
		".visible .entry k(.param .u64 p)\n{\n.reg .b64 %rd<2>;\n" + body + "ret;\n}\n"
}

// describe returns the word for fixture.Fatbin for an image that is made from some PTX.
func describe(image, ptx string) string {
	switch {
	case !strings.Contains(ptx, ".entry k("):
		return image + ":empty"
	case !strings.Contains(ptx, "st.global"):
		return image + ":hollow"
	}
	return image
}

// fakeImage is an image's name, with the number of the architecture that it is compiled from.
type fakeImage struct{ name, arch string }

var imageName = regexp.MustCompile(`(?:sm|compute|lto)_(\d+a?)`)

func imagesOf(line *nvcc.Line) []fakeImage {
	gencodes := line.Values(nvcc.GenerateCode)
	if number, isNamed := strings.CutPrefix(line.Last(nvcc.Architecture), "sm_"); isNamed || len(gencodes) == 0 {
		if !isNamed {
			number = "52"
		}
		gencodes = append(gencodes, fmt.Sprintf("arch=compute_%s,code=[sm_%[1]s,compute_%[1]s]", number))
	}
	var images []fakeImage
	for _, gencode := range gencodes {
		names := imageName.FindAllStringSubmatch(gencode, -1)
		for _, code := range names[1:] {
			images = append(images, fakeImage{name: code[0], arch: names[0][1]})
		}
	}
	return images
}

func archsOf(line *nvcc.Line) []string {
	return list.Distinct(list.Map(imagesOf(line), func(image fakeImage) string { return image.arch }))
}

func fakeNVCC(args []string) {
	calls, _ := os.OpenFile(os.Getenv(callsVariable), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	_, _ = fmt.Fprintln(calls, strings.Join(args, " "))
	line, err := parse(args)
	if err != nil || slices.Contains(args, "--unknown") {
		quit(1, "nvcc fatal: a bad line")
	}
	sources := list.Map(line.Sources(), func(path string) fakeSource {
		if path == "-" {
			content, _ := io.ReadAll(os.Stdin)
			return fakeSource(content)
		}
		return fakeSource(read(path))
	})
	source, arch := list.FirstOr(sources, ""), archsOf(line)[0]
	switch {
	case line.Has(nvcc.DryRun):
		printFakeSteps(line)
	case line.Preprocesses():
		write(line.Last(nvcc.Output), source.preprocessed(arch))
	case line.Has(nvcc.Dependencies):
		write("", "k.o : k.cu \\\n    k.h\n")
	case line.Has(nvcc.NoFatbin):
		source.mustCompile(1, "fails", arch)
		write(line.LooseOutputs()[0], source.ptx(arch))
	default:
		compileWhole(line, sources)
	}
}

func compileWhole(line *nvcc.Line, sources []fakeSource) {
	status := 1
	if line.Has(nvcc.Threads) {
		status = 255
	}
	var containers []string
	for i, source := range sources {
		source.misbehave(line.Outputs()[0])
		source.mustCompile(status, "fails", archsOf(line)...)
		source.mustCompile(status, "host-fails", archsOf(line)...)
		containers = append(containers, source.container(line))
		if line.Compiles() {
			write(line.Outputs()[i], string(fixture.Fatbin(containers[i])))
		}
	}
	if len(sources) == 0 {
		containers = []string{fakeSource("").container(line)}
	}
	if !line.Compiles() {
		write(line.Outputs()[0], string(fixture.Fatbin(containers...)))
	}
	for _, path := range line.DependencyFiles() {
		write(path, "k.o : k.cu\n")
	}
}

func (s fakeSource) misbehave(output string) {
	if s.says("starves") && !files.Exists("starved") {
		write("starved", "")
		quit(9, "nvcc error   : 'cicc' died due to signal 9")
	}
	if s.says("hangs") {
		write(output, "a part")
		time.Sleep(time.Minute)
	}
}

func (s fakeSource) container(line *nvcc.Line) string {
	words := []string{"kernel=k"}
	for _, image := range imagesOf(line) {
		if !s.says("drops", image.arch) {
			words = append(words, describe(image.name, s.ptx(image.arch)))
		}
	}
	return strings.Join(words, " ")
}

// printFakeSteps prints a plan in the shape of nvcc's. The steps take two options of their own: --for and --source.
func printFakeSteps(line *nvcc.Line) {
	temp := fmt.Sprintf("%s/tmpxft_%08x_k", os.Getenv("TMPDIR"), os.Getpid())
	step := func(format string, args ...any) {
		fmt.Fprintf(os.Stderr, "#$ %s --source %s\n", fmt.Sprintf(format, args...), line.Sources()[0])
	}
	step("gcc -E --for 0 -o %s.host.ii", temp)
	step("cudafe++ --for %s --gen_c_file_name %s.cudafe1.cpp %[2]s.host.ii", strings.Join(archsOf(line), ","), temp)
	for _, arch := range archsOf(line) {
		step("gcc -E --for %s -o %s.%[1]s.ii", arch, temp)
		step("cicc --for %s -arch compute_%[1]s %s.%[1]s.ii -o %[2]s.%[1]s.ptx", arch, temp)
	}
	var images []string
	for _, image := range imagesOf(line) {
		file := temp + "." + image.arch + ".ptx"
		if strings.HasPrefix(image.name, "sm_") {
			step("ptxas %s -arch=%s -o %s.%[2]s.cubin", file, image.name, temp)
			file = temp + "." + image.name + ".cubin"
		}
		images = append(images, "--image="+image.name+",file="+file)
	}
	step("fatbinary %s --embedded-fatbin=%s.fatbin.c", strings.Join(images, " "), temp)
	step("gcc -c %s.cudafe1.cpp -o %s", temp, line.Outputs()[0])
}

// fakeStep is one of the programs in printFakeSteps. A cubin is a copy of its PTX, and an object a copy of its fatbin.
func fakeStep(tool string, args []string) {
	value := func(option string) string { return args[slices.Index(args, option)+1] }
	source := fakeSource(read(value("--source")))
	switch {
	case tool == "cudafe++":
		source.mustCompile(1, "host-fails", strings.Split(value("--for"), ",")...)
		write(value("--gen_c_file_name"), "")
	case tool == "cicc":
		source.mustCompile(1, "fails", value("--for"))
		write(value("-o"), source.ptx(value("--for")))
	case tool == "ptxas":
		write(value("-o"), read(args[0]))
	case tool == "fatbinary":
		fakeFatbinary(args)
	case args[0] == "-E":
		write(value("-o"), source.preprocessed(value("--for")))
	default:
		write(value("-o"), read(strings.TrimSuffix(args[1], ".cudafe1.cpp")+".fatbin.c"))
	}
}

func fakeFatbinary(args []string) {
	words := []string{"kernel=k"}
	for _, arg := range args {
		if image, file, ok := strings.Cut(strings.TrimPrefix(arg, "--image="), ",file="); ok {
			words = append(words, describe(image, read(file)))
		}
		if output, ok := strings.CutPrefix(arg, "--embedded-fatbin="); ok {
			write(output, string(fixture.Fatbin(strings.Join(words, " "))))
		}
	}
}

// makeToolkit writes the toolkit's programs into a folder. nvcc is padded, or the shim would take it for a wrapper.
func makeToolkit(dir string) error {
	script, launcher := filepath.Join(dir, "nvcc"), filepath.Join(dir, "ccache")
	err := cmp.Or(
		os.WriteFile(script, []byte(toolScript), 0o755), os.Truncate(script, 2<<20),
		os.WriteFile(launcher, []byte(ccacheScript), 0o755), os.Link(launcher, filepath.Join(dir, "sccache")),
	)
	for _, tool := range []string{"gcc", "cudafe++", "cicc", "ptxas", "fatbinary"} {
		err = cmp.Or(err, os.Link(script, filepath.Join(dir, tool)))
	}
	return err
}
