package verify

import (
	"fmt"
	"os"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"archc/archdb"
	"archc/internal/list"
	"archc/internal/verdict"
	"archc/testdata/fixture"
)

// takes says which of a generated container's images each target takes.
var (
	generatedCodes = []string{"sm_75", "sm_80", "sm_90", "compute_100"}
	takes          = map[string]int{"t4": 0, "a10": 1, "h100": 2, "b200": 3}
)

// faults put one thing wrong with a kernel of an image, and say what the verdict on the image's GPU then is.
var faults = []struct {
	put  func(img *fixture.Image, kernel int)
	want string
}{
	{func(img *fixture.Image, k int) { img.Kernels = slices.Delete(img.Kernels, k, k+1) }, "partial:missing-kernel"},
	{func(img *fixture.Image, k int) { img.Kernels[k].Body = fixture.Empty }, "partial:hollow"},
	{func(img *fixture.Image, k int) { img.Kernels[k].Body = fixture.Traps }, "partial:hollow"},
	{func(img *fixture.Image, _ int) { img.IsDamaged = true }, "unknown:unreadable"},
}

// drawSource returns the healthy images of one source, from under 1 kB to about 1 MB each.
func drawSource(t *rapid.T, number int) []fixture.Image {
	count := rapid.SampledFrom([]int{2, 3, 40, 400}).Draw(t, "kernels")
	length := rapid.SampledFrom([]int{0, 16, 40_000 / count}).Draw(t, "length")
	var kernels []fixture.Kernel
	for i := range count {
		kernels = append(kernels, fixture.Kernel{Name: fmt.Sprintf("source%d_kernel%d", number, i), Length: length})
	}
	return list.Map(generatedCodes, func(name string) fixture.Image {
		code, _ := archdb.ParseCode(name)
		packing := rapid.SampledFrom([]string{"", "lz4", "zstd"}).Draw(t, "packing")
		return fixture.Image{Code: code, Kernels: slices.Clone(kernels), Packing: packing}
	})
}

func libraryOf(sources [][]fixture.Image, registered []string) []byte {
	built := list.Map(sources, func(images []fixture.Image) []byte { return fixture.Container(images...) })
	return []byte(fixture.Library{Built: built, Constants: registered}.String())
}

// A fault in an image of any size shows by default, on the GPU that takes that image and on no other. --deep changes
// nothing of that.
func TestEveryFaultIsFoundByDefault(t *testing.T) {
	t.Chdir(t.TempDir())
	fixture.Files{"lib.so": ""}.Write(t, ".")
	req, standard := request(t, "targets=t4,a10,h100,b200 allow_jit=true lib.so")
	rapid.Check(t, func(t *rapid.T) {
		var sources [][]fixture.Image
		var registered []string
		for i := range rapid.IntRange(1, 3).Draw(t, "sources") {
			sources = append(sources, drawSource(t, i))
			names := list.Map(sources[i][0].Kernels, func(k fixture.Kernel) string { return k.Name })
			registered = append(registered, names...)
		}
		at := rapid.IntRange(0, len(generatedCodes)-1).Draw(t, "image")
		fault := rapid.SampledFrom(faults).Draw(t, "fault")
		img := &rapid.SampledFrom(sources).Draw(t, "source")[at]
		fault.put(img, rapid.IntRange(0, len(img.Kernels)-1).Draw(t, "kernel"))
		if err := os.WriteFile("lib.so", libraryOf(sources, registered), 0o644); err != nil {
			t.Fatal(err)
		}
		req.Deep = rapid.Bool().Draw(t, "deep")
		r := Run(req, standard)
		for _, x := range r.Files[0].Findings {
			got := fmt.Sprint(x.Verdict, ":", x.Reason)
			isSound := x.Verdict == verdict.Native || x.Reason == verdict.PTXOnly
			if isHit := takes[x.Target.Name] == at; isHit && got != fault.want || !isHit && !isSound || r.OK {
				t.Fatalf("%s is %s, with a fault in %s that should give %s", x.Target, got, img.Code, fault.want)
			}
		}
	})
}
