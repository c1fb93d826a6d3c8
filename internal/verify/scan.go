package verify

import (
	"cmp"
	"fmt"
	"os"
	"reflect"
	"slices"
	"sync"
	"time"

	"archc/archdb"
	"archc/internal/conda"
	"archc/internal/fatbin"
	"archc/internal/files"
	"archc/internal/list"
	"archc/internal/patch"
	"archc/internal/python"
	"archc/internal/scan"
	"archc/internal/text"
	"archc/internal/ui"
	"archc/internal/verdict"
)

// Scan reads everything that a request names.
func Scan(req Request) Inventory {
	s := &scanning{Inventory: Inventory{Request: req, root: req.Policy.Root(files.Abs("."))}}
	s.scanner = &scan.Scanner{Depth: req.depth(), Ignore: req.Policy.Ignore, Root: s.root, Guide: req.Guide}
	defer showProgress(s.scanner)()

	var ahead sync.WaitGroup
	ahead.Go(s.readOwnersAhead)
	for i := range req.Arguments {
		s.scanArgument(i)
	}
	ahead.Wait()
	s.unsaved = int(s.scanner.Unsaved.Load())
	sortByLocation(s.Binaries)
	markRepeats(s.Binaries)

	s.findOwners()
	s.nameSiblings()
	s.findNVRTCs()
	return s.Inventory
}

// scanning is a scan in progress.
type scanning struct {
	Inventory
	scanner      *scan.Scanner
	sites        python.Above
	environments conda.Above
}

// showProgress keeps a count of the files read on a terminal's stderr while a scan lasts, and leaves no trace of it.
func showProgress(s *scan.Scanner) (stop func()) {
	if !ui.IsTerminal(os.Stderr) {
		return func() {}
	}
	start := time.Now()
	return ui.Redraw(func() string {
		return fmt.Sprintf("archc: %s read, %s", text.Count(int(s.Files.Load()), "file"),
			time.Since(start).Round(time.Second))
	})
}

func (s *scanning) scanArgument(i int) {
	var mu sync.Mutex
	s.scanner.Visit = func(it scan.Item) {
		b := s.read(it)
		b.argument = i
		mu.Lock()
		defer mu.Unlock()
		s.Binaries = append(s.Binaries, b)
	}
	s.scanner.Forget()
	s.scanner.Scan(s.Arguments[i].Paths...)
	s.ignored = append(s.ignored, int(s.scanner.Ignored.Swap(0)))
}

// read notes all that will be needed of a file, which is open only now. It is called from several goroutines.
func (r Request) read(it scan.Item) *Binary {
	if it.Err != nil {
		return &Binary{Location: it.Location, Err: it.Err, Reading: verdict.Unread(r.Policy.Targets, it.Err)}
	}
	f := it.File
	b := &Binary{
		Location: it.Location, Damage: f.Damage, Host: f.Host, IsLoadable: f.Format == fatbin.ELF && f.Linked,
		Needs: f.Needs, RunPath: f.RunPath, Library: it.Library(), IsEdited: len(f.Edits) > 0, loadsCode: f.LoadsCode,
	}
	if r.Builder == ThisBuild {
		b.Containers = list.Map(f.Containers, identify)
		if slices.ContainsFunc(b.Containers, r.isRecorded) { // so it is no maker's copy, whatever its name
			b.IsBuilt = true
			b.Library = archdb.Library{}
		} else {
			b.IsBuilt = !r.Fetched[b.Location.Path] && !b.Library.Shipped
		}
	}
	b.Reading = verdict.Read(f, r.Policy.Targets, r.options(b, f))
	if !b.Library.Shipped || r.Builder == ThisBuild {
		b.Holds = f.Codes()
	}
	for _, c := range f.Containers {
		if c.DeviceLinked && len(b.emptyLink) == 0 {
			b.emptyLink = c.Codes()
		}
	}
	return b
}

func identify(c *fatbin.Container) Container {
	hash, _ := c.Hash()
	return Container{Hash: hash, HoldsCode: c.HoldsCode(), IsEmbedded: c.Embedded, IsBare: c.Bare}
}

func (r Request) isRecorded(c Container) bool {
	_, found := r.Record(c.Hash)
	return found
}

func (r Request) options(b *Binary, f *fatbin.File) verdict.Options {
	o := verdict.Options{
		Library: b.Library, Deep: r.Deep, Built: b.IsBuilt, Prebuilt: !b.IsBuilt && r.Builder != ThisUser,
		NameFew: r.NameFew, NameAll: r.NameAll || r.Policy.Rules.NameKernels(), Expect: r.Policy.Expect,
	}
	if r.Builder != MaybeThisUser || r.seemsRecorded(b, f) {
		o.Record = r.Record
	}
	// Nobody wrote the kernels for an architecture that a repair adds, so they may be hollow there. In a known library
	// that would weigh on no verdict.
	wasRepaired := slices.ContainsFunc(f.Edits, func(edit fatbin.Edit) bool { return len(edit.Added) > 0 })
	switch {
	case b.Library.Shipped:
	case wasRepaired, r.ToRepair && patch.LacksSASS(f, r.Policy.Targets):
		o.Deep = true
	}
	return o
}

// seemsRecorded asks only for a file's smallest containers, since to hash all of every library would take seconds.
func (r Request) seemsRecorded(b *Binary, f *fatbin.File) bool {
	const mostAsked = 8
	if b.Library.Shipped {
		return false
	}
	bySize := slices.Clone(f.Containers)
	slices.SortFunc(bySize, func(a, b *fatbin.Container) int { return cmp.Compare(a.Size, b.Size) })
	return slices.ContainsFunc(list.Map(bySize[:min(len(bySize), mostAsked)], identify), r.isRecorded)
}

// markRepeats marks all but one of each file that several arguments lead to. An archive may also hold two different
// members of one name, and both count.
func markRepeats(sorted []*Binary) {
	for i := 1; i < len(sorted); i++ {
		a, b := sorted[i-1], sorted[i]
		b.isRepeat = reflect.DeepEqual(a.Location, b.Location) && reflect.DeepEqual(a.Reading, b.Reading)
	}
}

// nameSiblings reads again, for the names of all their kernels, the siblings of which one falls short on a target. Most
// packages have none, and to name every kernel at once would take far longer.
func (s *scanning) nameSiblings() {
	wanted := map[string]*Binary{}
	scanner := &scan.Scanner{Depth: s.depth()}
	for _, b := range s.siblingsToName() {
		wanted[b.Location.String()] = b
		scanner.Only = append(scanner.Only, b.Location)
	}
	req := s.Request
	req.NameAll = true
	scanner.Visit = func(it scan.Item) {
		if b := wanted[it.Location.String()]; b != nil && it.Err == nil {
			b.Reading = req.read(it).Reading
		}
	}
	for _, path := range list.Distinct(list.Map(scanner.Only, func(at files.Location) string { return at.Path })) {
		scanner.Forget() // a sibling may be a link to another
		scanner.Scan(path)
	}
}

func (inv Inventory) siblingsToName() (wanted []*Binary) {
	for _, owned := range inv.byOwner() {
		if inv.NameAll || !inv.isPublished(owned) {
			continue
		}
		for _, group := range siblingsIn(owned) {
			if len(group) > 1 && slices.ContainsFunc(group, (*Binary).HasGaps) {
				wanted = append(wanted, group...)
			}
		}
	}
	return wanted
}
