package errlog

import (
	"fmt"
	"testing"
)

func TestAMissingThingIsKnownInEveryToolsWords(t *testing.T) {
	for _, c := range []struct {
		things   map[string]string // with the error that the lack of each is
		messages []string
	}{
		{
			map[string]string{"cudnn.h": "missing-add-on", "glm/glm.hpp": "missing-submodule", "mine.h": ""},
			[]string{
				"a.cu:1:10: fatal error: %s: No such file or directory",
				"a.cu:1:10: fatal error: '%s' file not found",
				"a.cu(1): fatal error C1083: Cannot open include file: '%s': No such file or directory",
			},
		},
		{
			map[string]string{"cudaThreadExit": "toolkit-too-new", "THCudaCheck": "source-for-older-torch", "x": ""},
			[]string{
				"a.cpp:3:5: error: ‘%s’ was not declared in this scope",
				"a.c:3:5: error: implicit declaration of function ‘%s’ [-Wimplicit-function-declaration]",
				`a.cu(3): error: identifier "%s" is undefined`,
				"a.cpp:3:5: error: use of undeclared identifier '%s'",
				"a.c:3:5: error: call to undeclared function '%s'; ISO C99 and later do not support",
				"a.cpp(3): error C3861: '%s': identifier not found",
			},
		},
		{
			map[string]string{"sort": "missing-thrust-header", "unary_function": "toolkit-too-new"},
			[]string{
				"a.cpp:3:5: error: ‘%s’ is not a member of ‘thrust’",
				`a.cu(3): error: namespace "thrust" has no member "%s"`,
				"a.cpp:3:5: error: no member named '%s' in namespace 'thrust'",
				"a.cpp(3): error C2039: '%s': is not a member of 'thrust'",
			},
		},
		{
			map[string]string{"cublas": "linker-lacks-library", "cudnn": "missing-add-on", "png": ""},
			[]string{
				"/usr/bin/ld: cannot find -l%s: No such file or directory",
				"ld.lld: error: unable to find library -l%s",
				"mold: fatal: library not found: %s",
				"LINK : fatal error LNK1181: cannot open input file '%s.lib'",
			},
		},
		{
			map[string]string{"ncclAllReduce": "linker-lacks-runtime", "cuMemCreate": "linker-lacks-driver", "f": ""},
			[]string{
				"a.cpp:(.text+0x1d): undefined reference to `%s'",
				"ld.lld: error: undefined symbol: %s",
				"mold: error: undefined symbol: %s",
				"a.obj : error LNK2019: unresolved external symbol %s referenced in function f",
			},
		},
	} {
		wanted := map[string]string{}
		for _, message := range c.messages {
			for thing, name := range c.things {
				wanted[fmt.Sprintf(message, thing)] = name
			}
		}
		expectErrors(t, wanted)
	}
}

func TestAMissingThingThatCannotWorkIsRefused(t *testing.T) {
	for _, data := range []any{
		"cudnn",
		map[string]any{"headers": "cudnn"},
		map[string]any{"header": []any{"cudnn"}},
		map[string]any{"header": "cuDNN"},
		map[string]any{"header": "cub :: sum"},
		map[string]any{"member": "sum"},
	} {
		if new(missingThings).UnmarshalTOML(data) == nil {
			t.Errorf("%v is taken", data)
		}
	}
}
