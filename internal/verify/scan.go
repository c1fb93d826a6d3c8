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
	"archc/internal/python"
	"archc/internal/scan"
	"archc/internal/text"
	"archc/internal/ui"
	"archc/internal/verdict"
)

// Scan reads everything that a request names.
func Scan(req Request) Inventory {
	s := &scanning{Inventory: Inventory{Request: req, root: req.Policy.Root(files.Abs("."))}}
	s.scanner = &scan.Scanner{Pipe: req.pipe, Ignore: req.Policy.Ignore, Root: s.root, Guide: req.Guide}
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

	s.images = s.scanner.Images
	slices.SortStableFunc(s.images, func(a, b scan.Image) int { return byLocation(a.Location, b.Location) })
	s.readAgain(s.helpedByCompat(), s.Request)
	s.findOwners()
	naming := s.Request
	naming.NameAll = true
	s.readAgain(s.siblingsToName(), naming)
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
	targets := r.targetsAt(it.Location)
	if it.Err != nil {
		return &Binary{Location: it.Location, Err: it.Err, Reading: verdict.Unread(targets, it.Err)}
	}
	f := it.File
	b := &Binary{
		Location: it.Location, Damage: f.Damage, Host: f.Host, IsLoadable: f.Format == fatbin.ELF && f.Linked,
		Needs: f.Needs, RunPath: f.RunPath, Library: it.Library(), IsEdited: len(f.Edits) > 0, loadsCode: f.LoadsCode,
		hasAMDCode: f.HasAMDCode, deviceLinks: f.DeviceLinks,
	}
	options := verdict.Options{
		Deep: r.Deep, NameFew: r.NameFew, NameAll: r.NameAll || r.Policy.Rules.NameKernels(), Expect: r.Policy.Expect,
	}
	if b.isRecorded = r.isInRecord(b, f); b.isRecorded { // so it is no maker's copy, whatever its name
		b.Library, options.Record = archdb.Library{}, r.Record
	}
	if r.IsBuild {
		b.Containers = list.Map(f.Containers, identify)
		b.IsBuilt = b.isRecorded || !r.Fetched[b.Location.Path] && !b.Library.Shipped
	}
	options.Library, options.Built, options.Prebuilt = b.Library, b.IsBuilt, !b.IsBuilt && r.Maker != ThisUser
	b.Reading = verdict.Read(f, targets, options)
	if b.Library.Shipped && !r.IsBuild {
		b.Holds = nil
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
	return Container{
		Hash: hash, Codes: archdb.SortedCodes(c.Codes()), HoldsCode: c.HoldsCode(), IsEmbedded: c.Embedded,
		IsBare: c.Bare,
	}
}

// isInRecord reports whether the record knows any of a file's code. Of a library that the database knows it asks only
// for the smallest containers, since to hash all of those would take seconds.
func (r Request) isInRecord(b *Binary, f *fatbin.File) bool {
	const mostAsked = 8
	if r.Record == nil {
		return false
	}
	bySize := slices.Clone(f.Containers)
	slices.SortFunc(bySize, func(a, b *fatbin.Container) int { return cmp.Compare(a.Size, b.Size) })
	asked := 0
	for _, c := range bySize {
		if asked == mostAsked && b.Library.Shipped {
			break
		}
		if x := identify(c); x.HoldsCode {
			if _, found := r.Record(x.Hash); found {
				return true
			}
			asked++
		}
	}
	return false
}

// markRepeats marks all but one of each file that several arguments lead to. An archive may also hold two different
// members of one name, and both count.
func markRepeats(sorted []*Binary) {
	for i := 1; i < len(sorted); i++ {
		a, b := sorted[i-1], sorted[i]
		b.isRepeat = reflect.DeepEqual(a.Location, b.Location) && reflect.DeepEqual(a.Reading, b.Reading)
	}
}

// readAgain replaces the readings of some binaries with what another request finds.
func (s *scanning) readAgain(some []*Binary, req Request) {
	wanted := map[string]*Binary{}
	scanner := &scan.Scanner{Pipe: s.pipe}
	for _, b := range some {
		wanted[b.Location.String()] = b
		scanner.Only = append(scanner.Only, b.Location)
	}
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

// siblingsToName lists the siblings of which one falls short on a target, as all their kernels' names are needed. Most
// packages have none, and to name every kernel at once would take far longer.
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
