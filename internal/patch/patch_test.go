package patch

import (
	"bytes"
	"context"
	"debug/elf"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"archc/archdb"
	"archc/internal/fatbin"
	"archc/internal/files"
	"archc/internal/list"
	"archc/internal/policy"
)

type fataler interface{ Fatalf(string, ...any) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func targets(names ...string) []archdb.Target { return must(archdb.ParseTargets(names, nil)) }

// memory is an Output.
type memory struct{ data []byte }

func (m *memory) WriteAt(p []byte, offset int64) (int, error) {
	m.data = append(m.data, make([]byte, max(0, int(offset)+len(p)-len(m.data)))...)
	return copy(m.data[offset:], p), nil
}

func (m *memory) ReadAt(p []byte, offset int64) (int, error) {
	return bytes.NewReader(m.data).ReadAt(p, offset)
}

type planner func(Input) (*Plan, error)

func slimming(names []string, fallback policy.FallbackMode, compress bool) planner {
	return func(in Input) (*Plan, error) {
		return Slim(context.Background(), in, targets(names...), policy.Fallback{Mode: fallback}, compress)
	}
}

// repacking is a repair on a machine without a ptxas.
func repacking(names ...string) planner {
	return func(in Input) (*Plan, error) {
		return Repair(in, targets(names...), func() []Assembler { return nil })
	}
}

func read(data []byte) (*fatbin.File, error) {
	return fatbin.Read(bytes.NewReader(data), int64(len(data)), fatbin.Whole)
}

// edit returns nil if there is no output.
func edit(data []byte, plan planner) ([]byte, *Plan, error) {
	f, err := read(data)
	if err != nil {
		return nil, nil, err
	}
	p, err := plan(Input{Name: "libops.so", File: f})
	if err != nil || !p.Changes() {
		return nil, p, err
	}
	w := &Workshop{Spool: must(files.Scratch())}
	defer func() { _ = w.Spool.Close() }()
	if err := p.Make(context.Background(), w); err != nil || !p.Changes() {
		return nil, p, err
	}
	var out memory
	if _, err := p.Write(context.Background(), &out); err != nil {
		return nil, p, err
	}
	return out.data, p, nil
}

// loaded is a file as a loader sees it: by its program headers alone, and in whole pages.
type loaded struct {
	*elf.File
	data []byte
	page uint64
}

func (p loaded) read(address, size uint64) []byte {
	for _, s := range slices.Backward(p.Progs) { // a later mapping replaces an earlier one
		start := s.Vaddr / p.page * p.page
		if s.Type == elf.PT_LOAD && start <= address && address < s.Vaddr+s.Filesz {
			return p.data[s.Off/p.page*p.page+address-start:][:size]
		}
	}
	return nil
}

// containers follows each wrapper, after relocation.
func (p loaded) containers() (all []*fatbin.Container) {
	wrappers, relocations := p.Section(".nvFatBinSegment"), p.Section(".rela.dyn")
	for at := uint64(0); at < wrappers.Size; at += 24 {
		address := le.Uint64(p.read(wrappers.Addr+at+8, 8))
		if relocations != nil {
			address = le.Uint64(p.read(relocations.Addr+at+16, 8))
		}
		container := p.read(address, 16+le.Uint64(p.read(address+8, 8)))
		all = append(all, must(read(container)).Containers[0])
	}
	return all
}

// firstTables returns what the note's segment and the dynamic section lead to.
func (p loaded) firstTables() string {
	at := func(kind elf.ProgType) uint64 {
		s, _ := list.Find(p.Progs, func(s *elf.Prog) bool { return s.Type == kind })
		return s.Vaddr
	}
	hash := le.Uint64(p.read(at(elf.PT_DYNAMIC)+8, 8))
	return string(p.read(at(elf.PT_NOTE), 24)) + string(p.read(hash, p.Section(".hash").Size))
}

func checkLoads(t fataler, s shape, before, after []byte) (was, is []*fatbin.Container) {
	page := uint64(4 << 10)
	if s.machine == elf.EM_AARCH64 {
		page = min(s.page, 64<<10)
	}
	old := loaded{File: must(elf.NewFile(bytes.NewReader(before))), data: before, page: page}
	edited := loaded{File: must(elf.NewFile(bytes.NewReader(after))), data: after, page: page}
	for _, name := range []string{".text", ".rodata", ".eh_frame"} {
		if s := old.Section(name); s != nil && !bytes.Equal(edited.read(s.Addr, s.Size), must(s.Data())) {
			t.Fatalf("%s is not where it was", name)
		}
	}
	zeros := old.Section(".bss")
	for _, p := range list.Filter(edited.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_LOAD }) {
		coversZeros := p.Vaddr > zeros.Addr && p.Vaddr/page*page < zeros.Addr+zeros.Size
		if p.Align < page || (p.Vaddr-p.Off)%p.Align != 0 || coversZeros {
			t.Fatalf("%+v cannot be mapped", p.ProgHeader)
		}
	}
	if edited.firstTables() != old.firstTables() || string(must(edited.Section(".comment").Data())) != "not loaded" {
		t.Fatalf("a table is lost")
	}
	return old.containers(), edited.containers()
}

func unpacked(img *fatbin.Image) string { return string(bytes.TrimRight(must(img.Unpack()), "\x00")) }

func TestEditsOfGeneratedFiles(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := drawShape(t)
		data := s.link()
		for range rapid.IntRange(1, 4).Draw(t, "edits") {
			data = checkEdit(t, s, data)
		}
	})
}

func drawEdit(t *rapid.T) (plan planner, names []string) {
	driver := rapid.SampledFrom([]string{"", "@535", "@580"}).Draw(t, "driver")
	name := rapid.SampledFrom([]string{"7.5" + driver, "8.0" + driver, "8.9" + driver, "9.0" + driver})
	names = rapid.SliceOfNDistinct(name, 1, 2, rapid.ID).Draw(t, "targets")
	if driver == "@535" && rapid.Bool().Draw(t, "repair") {
		return repacking(names...), names
	}
	fallback := rapid.SampledFrom([]policy.FallbackMode{policy.Highest, policy.None}).Draw(t, "ptx")
	return slimming(names, fallback, rapid.Bool().Draw(t, "compress")), names
}

// checkEdit makes some edit of a file, and returns the file as it is afterwards.
func checkEdit(t *rapid.T, s shape, data []byte) []byte {
	plan, names := drawEdit(t)
	out, p, err := edit(data, plan)
	if err != nil {
		t.Fatal(err)
	}
	if p.Command == Slimming && len(p.Refusals) > 0 {
		t.Fatal(p.Refusals)
	}
	if len(out) == 0 {
		return data
	}
	was, is := checkLoads(t, s, data, out)
	var freed int64
	for i, c := range was {
		checkContainer(t, c, is[i], targets(names...))
		freed += c.Size - is[i].Size
	}
	const overhead = 2*64<<10 + 2000 // two holes that are not whole pages, the first sections, and the list of edits
	if int64(len(out)) > int64(len(data))-freed+overhead || int64(len(out)) != p.Size() {
		t.Fatalf("it went from %d to %d bytes, and the containers lost %d", len(data), len(out), freed)
	}
	if again, _, err := edit(out, plan); len(again) > 0 || err != nil {
		t.Fatalf("a second run changes it: %v", err)
	}
	return out
}

// wouldLoad reports whether a target would load an image from among some codes.
func wouldLoad(target archdb.Target, img *fatbin.Image, codes []archdb.Code) bool {
	isBetter := func(c archdb.Code) bool {
		outranks := c.Kind == archdb.SASS || c.Capability > img.Capability
		return target.Takes(c) == archdb.Yes && img.Kind == archdb.PTX && outranks
	}
	return target.Takes(img.Code) == archdb.Yes && !slices.ContainsFunc(codes, isBetter)
}

// checkContainer fails if an image has changed, or if one is gone that a target could load.
func checkContainer(t fataler, was, is *fatbin.Container, targets []archdb.Target) {
	for _, img := range was.Images {
		kept, isKept := list.Find(is.Images, func(other *fatbin.Image) bool { return other.Code == img.Code })
		if isKept && unpacked(kept) != unpacked(img) {
			t.Fatalf("%s has changed", img.Code)
		}
		for _, target := range targets {
			if !isKept && wouldLoad(target, img, is.Codes()) {
				t.Fatalf("%s would have loaded %s; there is only %v", target, img.Code, is.Codes())
			}
		}
	}
	if len(is.Images) == 0 || len(is.Images) > len(was.Images) {
		t.Fatalf("%v became %v", was.Codes(), is.Codes())
	}
}

func sample(p pointing, machine elf.Machine) shape {
	own := fatbinOf("sm_75 sm_80 sm_90 compute_90", bytes.Repeat([]byte("code"), 200))
	return shape{
		machine: machine, page: 4 << 10, pointing: p, isSplit: p == twice, hashSize: 400,
		containers: [][]byte{own, own}, objects: int(p) % 2,
	}
}

var forH100 = slimming([]string{"9.0@580"}, policy.None, true)

func TestAFileThatIsCutShortGivesNoOutput(t *testing.T) {
	whole := sample(twice, elf.EM_X86_64).link()
	for size := 0; size < len(whole); size += 13 {
		if out, _, err := edit(whole[:size], forH100); len(out) > 0 || err == nil {
			t.Fatalf("its first %d bytes give %d, and no refusal", size, len(out))
		}
	}
}

func TestUnknownPointersAreRefused(t *testing.T) {
	for _, c := range []struct {
		name     string
		pointing pointing
		machine  elf.Machine
		section  string
		bytes    func(at, container uint64) []byte
	}{
		{"no wrapper", fixed, elf.EM_X86_64, ".nvFatBinSegment", func(_, _ uint64) []byte { return []byte{0} }},
		{"a constant", fixed, elf.EM_X86_64, ".eh_frame", func(_, to uint64) []byte { return encode(to) }},
		{"MOV", fixed, elf.EM_X86_64, ".text", func(_, to uint64) []byte {
			return encode(byte(0xbf), uint32(to))
		}},
		{"LEA", byAddend, elf.EM_X86_64, ".text", func(at, to uint64) []byte {
			return encode([]byte{0x48, 0x8d, 0x3d}, uint32(to-at-7))
		}},
		{"ADR", byRELR, elf.EM_AARCH64, ".text", func(at, to uint64) []byte {
			return encode(uint32(0x10000000 | (to-at)>>2<<5))
		}},
		{"ADRP", twice, elf.EM_AARCH64, ".text", func(at, to uint64) []byte {
			pages := to>>12 - at>>12
			adrp, add := uint32(0x90000003|pages&3<<29|pages>>2<<5), uint32(0x91000060|to&0xfff<<10)
			return encode(adrp, uint32(0xd503201f), add)
		}},
	} {
		data := sample(c.pointing, c.machine).link()
		f := must(elf.NewFile(bytes.NewReader(data)))
		s := f.Section(c.section)
		copy(data[s.Offset:], c.bytes(s.Addr, f.Section(".nv_fatbin").Addr))
		out, _, err := edit(data, forH100)
		if refusal, _ := RefusalOf(err); len(out) > 0 || refusal.Reason != UnknownPointer {
			t.Errorf("%s: %v", c.name, err)
		}
	}
}

// FuzzEdit lets no input panic or hang, and holds any output against the input by another way than the read-back's.
func FuzzEdit(f *testing.F) {
	for p := twice; p <= fixed; p++ {
		for _, machine := range []elf.Machine{elf.EM_X86_64, elf.EM_AARCH64} {
			data := sample(p, machine).link()
			packed, _, _ := edit(data, slimming([]string{"8.0@580", "9.0@580"}, policy.Highest, true))
			f.Add(data)
			f.Add(packed)
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, plan := range []planner{forH100, repacking("9.0@535")} {
			checkAnyInput(t, data, plan)
		}
	})
}

func checkAnyInput(t *testing.T, data []byte, plan planner) {
	out, p, _ := edit(data, plan)
	if len(out) == 0 {
		return
	}
	written := must(read(out))
	was, is := inSections(p.File), inSections(written)
	if p.File.Damage != nil || written.Damage != nil || len(is) != len(was) || len(out) > 300*len(data) {
		t.Fatalf("damage gave an output: %v, %v", p.File.Damage, written.Damage)
	}
	for i, c := range is {
		for _, img := range c.Images {
			if !holdsSame(was[i], img) {
				t.Fatalf("%s is not the input's", img.Name())
			}
		}
	}
	if again, _, _ := edit(out, plan); len(again) > 0 {
		t.Fatal("a second run changes it")
	}
}

func holdsSame(c *fatbin.Container, img *fatbin.Image) bool {
	return slices.ContainsFunc(c.Images, func(own *fatbin.Image) bool {
		data, err := own.Unpack()
		return own.Code == img.Code && err == nil && string(bytes.TrimRight(data, "\x00")) == unpacked(img)
	})
}
