package loader

import (
	"debug/elf"
	"slices"

	"archc/internal/files"
	"archc/internal/list"
)

// Process is a program and what it has loaded so far. Opening a library does not change it.
type Process struct {
	// Fallback are folders from which the program itself loads what the loader does not find.
	Fallback []string

	system  *System
	program *Library
	loaded  []*Library
	global  []*Library // whose symbols every library sees
}

// Load is what loading one file would bring.
type Load struct {
	Root      *Library   // nil if the file cannot be loaded at all
	Libraries []*Library // the file and all that it needs, in the order that symbols are looked up
	New       []*Library // the Libraries that the process did not have
	Missing   []Need     // by the New libraries
	IsWhole   bool       // none of its libraries lacks another, and its program is known

	process *Process
}

// Need is a library, or a version or symbol in one, that a file cannot do without.
type Need struct {
	By      *Library
	Library string   // its name, if the file says it
	In      *Library // the library that was found by that name
	Damaged string   // a file of that name, if none was found because it is no library
	Version string
	Symbol  string
}

// Start returns the process of a program, and what the program's start loads. A program that is no ELF file, such as a
// script, loads nothing.
func (s *System) Start(program string) (Process, Load) {
	p := Process{system: s, program: &Library{Path: files.Real(program), object: s.object(program)}}
	for _, name := range s.preload {
		if preloaded := p.Find(name); preloaded != nil {
			p = p.With(p.load(preloaded), true)
		}
	}
	if p.program.object == nil {
		return p, Load{}
	}
	start := p.load(p.program)
	return p.With(start, true), start
}

// Open is dlopen.
func (p Process) Open(path string) Load {
	o := p.system.object(path)
	if o == nil {
		return Load{}
	}
	if known, ok := list.Find(p.loaded, func(l *Library) bool { return l.object == o }); ok {
		return p.load(known)
	}
	return p.load(&Library{Path: path, object: o, user: p.program})
}

// Has reports whether the process has loaded a file.
func (p Process) Has(path string) bool {
	real := files.Real(path)
	return slices.ContainsFunc(p.loaded, func(l *Library) bool { return l.real == real })
}

// Find returns the library that the program would get by opening a name, or nil.
func (p Process) Find(name string) *Library { return p.find(name, p.program) }

// With returns the process after a load. If the load is global, later loads see its symbols without naming its
// libraries.
func (p Process) With(l Load, isGlobal bool) Process {
	p.loaded = slices.Concat(p.loaded, l.New)
	if isGlobal {
		p.global = slices.Concat(p.global, l.Libraries)
	}
	return p
}

// load adds what a library needs, breadth first, as the loader does.
func (p Process) load(root *Library) Load {
	l := Load{Root: root, IsWhole: p.program.object != nil, process: &p}
	l.add(root)
	for i := 0; i < len(l.Libraries); i++ {
		user := l.Libraries[i]
		for _, name := range user.needs {
			found := l.resolve(name, user)
			if found != nil {
				l.add(found)
				continue
			}
			l.IsWhole = false
			if slices.Contains(l.New, user) {
				l.Missing = append(l.Missing, Need{By: user, Library: name, Damaged: p.damaged(name, user)})
			}
		}
	}
	return l
}

func (l *Load) add(library *Library) {
	if slices.Contains(l.Libraries, library) {
		return
	}
	l.Libraries = append(l.Libraries, library)
	if !slices.Contains(l.process.loaded, library) {
		l.New = append(l.New, library)
	}
}

// resolve finds a library that another needs. A library of that name which is loaded already wins, wherever the user's
// own run path leads.
func (l *Load) resolve(name string, user *Library) *Library {
	known := slices.Concat(l.process.loaded, l.New)
	if same, ok := list.Find(known, func(k *Library) bool { return k.name == name || k.soname == name }); ok {
		return same
	}
	found := l.process.find(name, user)
	if same, ok := list.Find(known, func(k *Library) bool { return found != nil && k.object == found.object }); ok {
		return same
	}
	return found
}

// MissingVersions lists the versions, such as GLIBCXX_3.4.32, that the new libraries need and do not get.
func (l Load) MissingVersions() []Need {
	var missing []Need
	for _, user := range l.New {
		for _, demand := range user.symbols().demands {
			in := l.resolve(demand.Name, user)
			for _, v := range demand.Needs {
				// A library without any versions meets every demand.
				if in != nil && v.Flags&elf.VER_FLG_WEAK == 0 && len(in.symbols().offers) > 0 && !in.Offers(v.Dep) {
					missing = append(missing, Need{By: user, Library: demand.Name, In: in, Version: v.Dep})
				}
			}
		}
	}
	return missing
}

// MissingSymbols lists the symbols that the new libraries need and nothing in reach defines, as far as they matter to
// the caller.
func (l Load) MissingSymbols(matters func(Symbol) bool) []Need {
	var missing []Need
	for _, user := range l.New {
		for _, s := range list.Filter(user.symbols().imported, matters) {
			defines := func(library *Library) bool { return library.defines(s) }
			if slices.ContainsFunc(l.Libraries, defines) || slices.ContainsFunc(l.process.global, defines) {
				continue
			}
			need := Need{By: user, Library: s.Library, Symbol: s.Name}
			if s.Library != "" {
				need.In = l.resolve(s.Library, user)
			}
			missing = append(missing, need)
		}
	}
	return missing
}
