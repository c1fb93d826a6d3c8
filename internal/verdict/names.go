package verdict

import (
	"slices"
	"strings"

	"archc/archdb"
	"archc/internal/fatbin"
	"archc/internal/list"
	"archc/internal/text"
)

// isLauncher recognises CUTLASS's templates that only start their first argument. That argument tells one from another.
func isLauncher(function string) bool {
	name := function[strings.LastIndex(function, ":")+1:]
	return slices.Contains([]string{"Kernel", "Kernel2", "device_kernel"}, name)
}

// Brief shortens a kernel's demangled name to that of its function.
func Brief(kernel string) string {
	kernel = strings.ReplaceAll(kernel, "(anonymous namespace)::", "")
	outer, firstArgument := outline(kernel)
	if isLauncher(outer) && strings.Contains(firstArgument, "::") {
		return outer + "<" + firstArgument + ">"
	}
	return outer
}

// outline returns a function's name without its result, arguments and parameters; and the name of its first argument.
func outline(kernel string) (name, firstArgument string) {
	var outside strings.Builder
	parentheses, angles := 0, 0
	for i, c := range kernel {
		switch {
		case c == '(':
			parentheses++
		case c == ')':
			parentheses--
		case parentheses > 0: // where ">" may mean "greater"
		case c == '<':
			if angles == 0 {
				rest := kernel[i+1:]
				firstArgument = rest[:strings.IndexAny(rest+">", "<,>( ")]
			}
			angles++
		case c == '>':
			angles--
		case angles == 0:
			outside.WriteRune(c)
		}
	}
	words := strings.Fields(outside.String())
	if len(words) == 0 {
		return kernel, ""
	}
	return words[len(words)-1], firstArgument
}

var architectureInName = text.Pattern(`(?i)sm_?\d{2,3}[af]?`)

// identifiers reads the names that a mangled one starts with, namespaces first, which is far quicker than demangling
// it. It appends them to names, and also returns what follows them. A name that is not mangled is its own.
func identifiers(mangled string, names []string) (all []string, rest string) {
	rest, isMangled := strings.CutPrefix(mangled, "_Z")
	if !isMangled {
		return append(names, mangled), ""
	}
	for rest = strings.TrimLeft(rest, "INL"); ; {
		n, after := 0, rest
		for ; after != "" && isDigit(rune(after[0])) && n < len(mangled); after = after[1:] {
			n = 10*n + int(after[0]-'0')
		}
		if n == 0 || n > len(after) {
			return names, rest
		}
		names, rest = append(names, after[:n]), after[n:]
	}
}

func isDigit(r rune) bool { return '0' <= r && r <= '9' }

// function is the last of a mangled name's identifiers, without its numbers, which may be an architecture's.
func function(mangled string) string {
	names, _ := identifiers(mangled, make([]string, 0, 8))
	if len(names) == 0 || strings.HasPrefix(mangled, "__nv_static_") {
		return ""
	}
	return strings.Map(func(r rune) rune {
		if isDigit(r) {
			return -1
		}
		return r
	}, names[len(names)-1])
}

// oneOfEach keeps the first of the kernels that Brief would give one name.
func oneOfEach(mangled []string) []string {
	seen := map[string]bool{}
	return list.Filter(mangled, func(kernel string) bool {
		names, rest := identifiers(kernel, make([]string, 0, 8))
		if len(names) > 0 && isLauncher(names[len(names)-1]) {
			names, _ = identifiers("_Z"+strings.TrimPrefix(rest, "INS_"), names)
		}
		key := strings.Join(names, " ")
		isNew := !seen[key] || len(names) == 0
		seen[key] = true
		return isNew
	})
}

// sameFunction is the key for sibling files, which are known to be builds of one source, so that the arguments of its
// templates may differ.
func sameFunction(mangled string, _ part) string {
	return architectureInName().ReplaceAllString(Brief(fatbin.StableName(mangled)), "sm")
}

// sameKernel is the key within a file. There the arguments count, as they may be all that a stale source differs by.
// But a kernel that names the one architecture of its container was tuned for that, so any other that does the same
// will do.
func sameKernel(mangled string, in part) string {
	name := fatbin.StableName(mangled)
	sass := list.Filter(in.holds, func(c archdb.Code) bool { return c.Kind == archdb.SASS })
	if len(sass) == 1 {
		number := sass[0].Plain().Number()
		numbers := strings.FieldsFunc(name, func(r rune) bool { return !isDigit(r) })
		if slices.Contains(numbers, number) || slices.Contains(numbers, number+"0") {
			return "tuned " + strings.Replace(sameFunction(mangled, in), number, "", 1)
		}
	}
	if len(name) >= fatbin.LongestName {
		return mangled
	}
	return name
}
