package pipeline

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"archc/internal/list"
)

// plan has the shape of nvcc's. The end-to-end tests read the real ones.
var plan = []string{
	`#$ PATH=/a b:/c`,
	`#$ gcc -D__CUDA_ARCH__=750 -E "k.cu" -o "/t/k.cpp1.ii"`,
	`#$ "/my tools"/g++ -E "k.cu" -o "/t/k.cpp4.ii"`,
	`#$ -- Filter Dependencies -- > my k.d`,
	`#$ cudafe++ --gen_c_file_name "/t/k.cudafe1.cpp" --gen_module_id_file ` +
		`--module_id_file_name "/t/id" "/t/k.cpp4.ii"`,
	`#$ "$CICC_PATH/cicc" -arch compute_75 --module_id_file_name "/t/id" "/t/k.cpp1.ii" -o "/t/k.ptx"`,
	`#$ ptxas -arch=sm_75 "/t/k.ptx" -o "/t/k.cubin"`,
	`#$ fatbinary -64 "--image3=kind=elf,sm=75,file=/t/k.cubin" --embedded-fatbin="/t/k.fatbin.c"`,
	`#$ rm /t/tmpxft_k.fatbin`,
	`#$ gcc -c -x c++ "/t/k.cudafe1.cpp" -o "k.o"`,
}

func TestEdgesAreFiles(t *testing.T) {
	g, err := Parse(strings.Join(plan, "\n"))
	if err != nil {
		t.Fatal(err)
	}
	got := list.Map(g.Steps, func(s *Step) string {
		return s.Name() + "<" + strings.Join(list.Map(s.Needs, (*Step).Name), ",")
	})
	want := []string{
		"preprocess 750<", "preprocess<", "dependencies<preprocess 750,preprocess", "cudafe++<preprocess",
		"cicc compute_75<cudafe++,preprocess 750", "ptxas sm_75<cicc compute_75",
		"fatbinary<ptxas sm_75", "host<cudafe++,fatbinary",
	}
	if !slices.Equal(got, want) || !g.Within("/t") || g.Within("/u") {
		t.Errorf("got %q", got)
	}
}

func TestAnythingUnknownIsRefused(t *testing.T) {
	unknown := []string{
		`#$ tileiras "/t/k.tile" -o "/t/k.bin"`, `#$ ptxas -arch=sm_80 "/t/other.ptx" -o "/t/o.cubin"`,
		`#$ ptxas -arch=sm_75 "/t/k.ptx" -o "/t/k.cubin"`,
		`#$ gcc -E "k.cu" -o "/t/x.ii" && true`,
		`#$ gcc "unclosed`, `#$ rm k.cu`, `#$ -- Something New --`, "a wrapper's own words", "",
	}
	rapid.Check(t, func(t *rapid.T) {
		at := rapid.IntRange(0, len(plan)).Draw(t, "at")
		lines := slices.Insert(slices.Clone(plan), at, rapid.SampledFrom(unknown).Draw(t, "line"))
		if _, err := Parse(strings.Join(lines, "\n") + "\n"); err == nil {
			t.Fatal("it was accepted")
		}
	})
}
