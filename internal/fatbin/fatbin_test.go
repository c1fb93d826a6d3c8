package fatbin

import (
	"bytes"
	"compress/zlib"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"archc/testdata/fixture"

	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
	"pgregory.net/rapid"
)

const ptx = `// a comment with .entry fake
.version 8.8
.target sm_80, debug
.extern .func (.param .b32 r) vprintf(.param .b64 a);
.global .align 1 .b8 _ZN34_INTERNAL_0_k_cu4cuda3cpo5beginE[1];
.global .align 4 .u32 counter = 1;
.visible .entry works(.param .u64 p) .maxntid 1, 1, 1 { .reg .b64 %rd<2>;
 { ld.param.u64 %rd1, [p]; } st.global.u32 [%rd1], 1; ret; }
.entry traps() {
 .loc 1 2 3
 $L0: trap; /* } */ ret;
}
`

func pack(flag uint64, payload []byte) []byte {
	switch flag {
	case flagLZ4:
		packed := make([]byte, lz4.CompressBlockBound(len(payload)))
		n, _ := lz4.CompressBlock(payload, packed, nil)
		return packed[:n]
	case flagZstd:
		w, _ := zstd.NewWriter(nil)
		return w.EncodeAll(payload, nil)
	case flagZlib:
		var b bytes.Buffer
		w := zlib.NewWriter(&b)
		_, _ = w.Write(payload)
		_ = w.Close()
		return b.Bytes()
	}
	return payload
}

func entry(kind uint16, arch uint32, flags uint64, payload string) []byte {
	packed := pack(flags&(flagLZ4|flagZstd|flagZlib), []byte(payload))
	e := append(make([]byte, entryHeaderSize), packed...)
	e = append(e, make([]byte, -len(e)&7)...)
	le.PutUint16(e, kind)
	le.PutUint32(e[0x04:], entryHeaderSize)
	le.PutUint64(e[0x08:], uint64(len(e)-entryHeaderSize))
	le.PutUint32(e[0x10:], uint32(len(packed)))
	le.PutUint32(e[0x18:], 8<<16|8)
	le.PutUint32(e[0x1c:], arch)
	le.PutUint64(e[0x28:], flags)
	le.PutUint64(e[0x38:], uint64(len(payload)))
	return e
}

func container(entries ...[]byte) []byte {
	body := slices.Concat(entries...)
	return append(le.AppendUint64([]byte(containerMagic), uint64(len(body))), body...)
}

func names(containers []*Container) (all []string) {
	for _, c := range containers {
		for _, img := range c.Images {
			all = append(all, img.Name())
		}
	}
	return all
}

func TestEveryCompression(t *testing.T) {
	for _, flag := range []uint64{0, flagLZ4, flagZstd, flagZlib} {
		data := container(entry(kindPTX, 90, flag|flagSpecific, ptx), entry(77, 100, 0, "new"))
		f, err := Read(bytes.NewReader(data), int64(len(data)), Whole)
		if err != nil || f.Damage != nil || fmt.Sprint(names(f.Containers)) != "[compute_90a kind77_100]" {
			t.Fatalf("%#x: %+v, %v", flag, f, err)
		}
		contents, err := f.Containers[0].Images[0].Contents()
		const want = "[{works false false false} {traps true false true}] [counter]"
		if err != nil || fmt.Sprint(contents.Kernels, contents.Others) != want {
			t.Errorf("%#x: %+v, %v", flag, contents, err)
		}
	}
}

func TestLZ4PrefixAgreesWithTheLibrary(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		noise := make([]byte, 9000) // longer than what is read at once
		_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
		pieces := rapid.SampledFrom([]string{"a", "bcdefghijklmnopqrstuvw", strings.Repeat("\x00", 300), string(noise)})
		data := []byte(strings.Join(rapid.SliceOfN(pieces, 70, 200).Draw(t, "data"), ""))
		stream := lz4Stream{from: bytes.NewReader(pack(flagLZ4, data))}
		var got []byte
		for len(got) < len(data) {
			n := min(len(data), len(got)+rapid.IntRange(1, 20000).Draw(t, "step"))
			if got = stream.extend(got, n); !bytes.Equal(got, data[:n]) {
				t.Fatalf("the first %d bytes differ", n)
			}
		}
	})
}

func randomContainers(t *rapid.T) (containers [][]byte, want []string) {
	for range rapid.IntRange(1, 4).Draw(t, "containers") {
		var entries [][]byte
		for _, arch := range rapid.SliceOfN(rapid.Uint32Range(30, 130), 1, 3).Draw(t, "archs") {
			entries = append(entries, entry(kindPTX, arch, 0, ptx))
			want = append(want, fmt.Sprint("compute_", arch))
		}
		containers = append(containers, container(entries...))
	}
	return containers, want
}

func TestSearchFindsContainersAnywhere(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		containers, want := randomContainers(t)
		gap := rapid.OneOf(rapid.IntRange(0, 40), rapid.IntRange(searchChunk-40, searchChunk))
		var data []byte
		for _, c := range containers {
			data = slices.Concat(data, []byte(containerMagic), bytes.Repeat([]byte{0xff}, gap.Draw(t, "gap")), c)
		}
		found, err := search(bytes.NewReader(data), span{0, int64(len(data))}, wholeContainers, bareCubins, barePTX)
		if err != nil || !slices.Equal(names(found), want) {
			t.Fatalf("got %v, %v; want %v", names(found), err, want)
		}
	})
}

func TestSearchFindsPTXAnywhere(t *testing.T) {
	own := ptx[strings.Index(ptx, ptxSign):]
	rapid.Check(t, func(t *rapid.T) {
		var data []byte
		var want []int64
		for range rapid.IntRange(1, 4).Draw(t, "texts") {
			gap := rapid.OneOf(rapid.IntRange(0, 40), rapid.IntRange(searchChunk-60, searchChunk)).Draw(t, "gap")
			before := rapid.SampledFrom([]string{
				"\n", "\x00", "\x00.version 1.0\x00", "\x00.version 8.0\n.target sm_80\n\x00", elfMagic + "\x00",
			}).Draw(t, "before")
			data = slices.Concat(data, bytes.Repeat([]byte{0}, gap), []byte(before))
			want = append(want, int64(len(data)))
			data = append(data, own+rapid.SampledFrom([]string{"", "text {", "\"", "}}"}).Draw(t, "after")...)
		}
		found, err := search(bytes.NewReader(data), span{0, int64(len(data))}, wholeContainers, bareCubins, barePTX)
		if err != nil || len(found) != len(want) {
			t.Fatalf("found %d of %d: %v", len(found), len(want), err)
		}
		for i, c := range found {
			if c.Offset != want[i] || c.Size != int64(len(own)-1) || fmt.Sprint(c.Kernels()) != "[traps works]" {
				t.Fatalf("got %+v with %v, want it at %d", c, c.Kernels(), want[i])
			}
		}
	})
}

func TestCutInsideAContainerIsDamage(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		containers, _ := randomContainers(t)
		data := slices.Concat(containers...)
		data = data[:len(data)-rapid.IntRange(1, len(containers[len(containers)-1])-4).Draw(t, "cut")]
		f, err := Read(bytes.NewReader(data), int64(len(data)), Whole)
		if err != nil || f.Damage == nil || len(f.Containers) != len(containers)-1 {
			t.Fatalf("got %+v, %v", f, err)
		}
	})
}

func member(name, body string) string {
	return fmt.Sprintf("%-48s%-10d`\n%s%s", name, len(body), body, strings.Repeat("\n", len(body)%2))
}

func TestMembers(t *testing.T) {
	longNames := member("/", "symbols") + member("//", "a long name.o/\n")
	for archive, want := range map[string]string{
		archiveMagic + longNames + member("k.o/", "odd") + member("/0", "hi"): "k.o:3 a long name.o:2",
		archiveMagic + member("#1/4", "k.o\x00odd") + member("l.o", ""):       "k.o:3 l.o:0",
		thinArchiveMagic + longNames + member("/0", "gone")[:60]:              "a long name.o",
		archiveMagic + member("k.o/", "hi") + member("l.o/", "gone")[:60]:     "k.o:2 damaged",
	} {
		var got []string
		for m, err := range Members(strings.NewReader(archive), int64(len(archive))) {
			switch {
			case err != nil:
				got = append(got, "damaged")
			case m.Data == nil:
				got = append(got, m.Name)
			default:
				got = append(got, fmt.Sprint(m.Name, ":", m.Data.Size()))
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("got %q, want %s", got, want)
		}
	}
}

func TestEffectOfSASS(t *testing.T) {
	const nop, exit, trap, move, loadGlobal, storeGlobal = 0x918, 0x94d, 0x95c, 0x202, 0x381, 0x386
	for opcodes, want := range map[[2]uint64]sassEffect{
		{nop, exit}:         {},
		{trap, exit}:        {traps: true},
		{move, exit}:        {prepares: true},
		{loadGlobal, exit}:  {works: true},
		{move, storeGlobal}: {works: true, mayChangeMemory: true},
	} {
		code := make([]byte, 32)
		le.PutUint64(code, opcodes[0])
		le.PutUint64(code[16:], opcodes[1])
		if got := effectOfSASS(code, 80); got != want {
			t.Errorf("%#x: got %+v", opcodes, got)
		}
		if got := effectOfSASS(code, 35); !got.works || !got.mayChangeMemory {
			t.Errorf("%#x on Kepler, whose encoding is not known: got %+v", opcodes, got)
		}
	}
}

func TestHollowKernels(t *testing.T) {
	data := fixture.Fatbin("compute_70:hollow compute_80", "compute_70:hollow", "compute_70:marker compute_80")
	f, err := Read(bytes.NewReader(data), int64(len(data)), Whole)
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range []string{"[{k0 [compute_70]}] []", "[] [{k1 [compute_70]}]", "[] []"} {
		if got := fmt.Sprint(f.Containers[i].Hollow(), f.Containers[i].HollowEverywhere()); got != want {
			t.Errorf("container %d: got %s, want %s", i, got, want)
		}
	}
}

func TestReadLibrary(t *testing.T) {
	library := fixture.Library{Containers: []string{"sm_75 cuda=11.8", "sm_80:empty"}, Needs: []string{"libc.so.6"}}
	data := library.String() + "appended"
	f, err := Read(strings.NewReader(data), int64(len(data)), Whole)
	if err != nil || f.Damage != nil {
		t.Fatalf("%+v, %v", f, err)
	}
	got := fmt.Sprintln(f.Host, f.Linked, f.Needs, f.Codes(), f.Containers[0].Toolkit(), data[f.Appended:])
	if got != "x86_64 true [libc.so.6] [sm_75] 11.8 appended\n" {
		t.Error(got)
	}
}

func FuzzRead(f *testing.F) {
	cubin := elfMagic + "\x02\x01\x01\x33\x07" + strings.Repeat("\x00", 7) +
		"\x02\x00\xbe\x00\x81" + strings.Repeat("\x00", 43)
	f.Add(container(
		entry(kindPTX, 80, flagLZ4, ptx), entry(kindCubin, 80, flagZstd, cubin), entry(kindLTO, 80, 0, "x")))
	f.Add(container(entry(kindCubin, 75, flagLZ4, cubin)))
	f.Add([]byte(ptx))
	f.Add([]byte(cubin))
	f.Add([]byte("MZ" + strings.Repeat("\x00", 58) + "\x40\x00\x00\x00PE\x00\x00\x64\x86\x01" +
		strings.Repeat("\x00", 80)))
	f.Add([]byte(archiveMagic + member("//", "ab/\n") + member("/0", "hi")))
	if self, err := os.ReadFile("/bin/true"); err == nil {
		f.Add(self)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		size := int64(len(data))
		for m := range Members(bytes.NewReader(data), size) {
			if m.Data != nil && m.Data.Size() > size {
				t.Fatal("a member is larger than its archive")
			}
		}
		file, err := Read(bytes.NewReader(data), size, Whole)
		if err != nil {
			return
		}
		for _, c := range file.Containers {
			if _, err := c.Hash(); err != nil || c.Offset+c.Size > size {
				t.Fatalf("a container lies outside the file: %v", err)
			}
			_, _, _, _, _ = c.Toolkit(), c.HoldsCode(), c.Kernels(), c.Hollow(), c.Source()
		}
	})
}
