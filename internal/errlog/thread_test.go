package errlog

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"archc/internal/list"
)

// layouts write a post as each kind of thread has it. The reporter is ann.
var layouts = map[string]func(name, post string) string{
	"GitHub":  func(name, post string) string { return name + " commented on Mar 3, 2024\n" + post },
	"gh":      func(name, post string) string { return "author:\t" + name + "\n--\n" + post },
	"archive": func(name, post string) string { return name + " · comment · 2024-03-03\n" + post },
	"mail": func(name, post string) string {
		return fmt.Sprintf("On Sun, 3 Mar 2024 at 10:00, %s <%[1]s@example.org> wrote:\n%s", name, post)
	},
	"chat": func(name, post string) string { return name + ": I have this to add.\n" + post },
}

// Whatever others post, and wherever, the errors and the facts are the reporter's.
func TestOtherVoicesChangeNothing(t *testing.T) {
	const first, later = noImage + "GPU 0: Tesla T4\n", "Nvidia driver version: 535.104.05\n"
	others := []string{
		"Same here.\nGPU 0: NVIDIA L4\nNvidia driver version: 580.95\n",
		"CUDA driver is a stub library\n",
		"I built mine on a Jetson AGX Xavier.\n",
		"ELF file 1: lib.sm_90.cubin\nPyTorch version: 2.1.0\n",
	}
	rapid.Check(t, func(t *rapid.T) {
		write := layouts[rapid.SampledFrom([]string{"GitHub", "gh", "archive", "mail", "chat"}).Draw(t, "layout")]
		thread := write("ann", first)
		for i, post := range rapid.SliceOfN(rapid.SampledFrom(others), 1, 5).Draw(t, "replies") {
			thread += write(fmt.Sprint("user", i), post)
		}
		thread += write("ann", later)
		errors, facts := found(thread), factsOf(thread)
		if errors != "no-kernel-image" || facts != "gpu=t4 driver=535.104.05" {
			t.Fatalf("%s and %s in\n%s", errors, facts, thread)
		}
	})
}

// guessesIn writes a log's facts, with a question mark after each guess.
func guessesIn(log string) string {
	return strings.Join(list.Map(Read([]byte(log)).Facts().Read, func(f Fact) string {
		if f.IsGuess {
			return f.Value + "?"
		}
		return f.Value
	}), " ")
}

func TestWhatAReplyCountsFor(t *testing.T) {
	const t4, l4 = "GPU 0: Tesla T4\n", "GPU 0: NVIDIA L4\n"
	for name, c := range map[string]struct{ log, want string }{
		"prose is a guess":            {noImage + "on my RTX 3090", "rtx-3090?"},
		"a tool outranks prose":       {noImage + "on my RTX 3090\n" + t4, "t4"},
		"the reporter's prose counts": {noImage + "on my RTX 3090\nSame here.\n" + t4, "rtx-3090?"},
		"a reply fills a void":        {noImage + "Same problem here\n" + t4, "t4?"},
		"the first post is not of somebody who joins it": {
			"ann opened on Mar 3\n" + t4 + "bob commented on Mar 4\n" + noImage, "",
		},
		"a title is of the first who speaks": {"# " + noImage + "bob commented on Mar 4\n" + t4, "t4"},
		"only one reply does": {
			noImage + "Same here\n" + t4 + "Me too\n" + l4 + "Driver Version: 550.54", "t4?",
		},
		"another machine's driver": {noImage + t4 + "I have the same issue.\nDriver Version: 550.54", "t4"},
		"an answer may be the reporter's": {
			noImage + t4 + "Same here.\n" + l4 + "@bob here it is\nDriver Version: 550.54", "t4 550.54?",
		},
		"but not with another GPU": {noImage + t4 + "bob commented on Mar 3\n" + l4 + "Driver Version: 550.54", "t4"},
		"GitHub's badge": {
			noImage + "bob commented on Mar 3\n" + l4 + "ann commented on Mar 4\nAuthor\n" + t4, "t4",
		},
		"a machine on which it works": {
			noImage + "on my RTX 5090\nCan you post nvidia-smi? Here is mine:\n" + t4, "rtx-5090?",
		},
		"a quotation": {
			"ann commented on Mar 3\n" + noImage + "bob commented on Mar 3\nJetPack 4.6\n" +
				"ann commented on Mar 4\n> JetPack 4.6\n" + t4, "t4",
		},
		"an exception is no speaker": {"OSError: We could not connect\n" + noImage + t4, "t4"},
		"nor is a template":          {"Bug description\n" + noImage + "Problem description:\n" + t4, "t4"},
	} {
		if got := guessesIn(c.log); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestTheFirstVoiceWithAnErrorIsTheSubject(t *testing.T) {
	l := Read([]byte("ann commented on Mar 3\nIt hangs.\nGPU 0: NVIDIA L4\n" +
		"bob commented on Mar 4\nGPU 0: Tesla T4\n" + noImage))
	if gpus := l.Facts().GPUs; !l.IsReply || len(gpus) != 1 || gpus[0].Name != "t4" {
		t.Errorf("a reply: %v, with %v", l.IsReply, gpus)
	}
	if Read([]byte("Same here:\n" + noImage)).IsReply {
		t.Error("a paste of one reply is somebody's own report")
	}
	if Read([]byte("# It fails\nSame issue as in the other thread:\n" + noImage)).IsReply {
		t.Error("what follows a title is the first post")
	}
}
