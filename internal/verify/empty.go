package verify

import (
	"fmt"
	"slices"
	"strings"

	"archc/archdb"
	"archc/internal/fatbin"
	"archc/internal/files"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/python"
	"archc/internal/text"
	"archc/internal/verdict"
)

// haul is what the scan of one argument found.
type haul struct {
	Argument
	hostSide
	files      []*File
	hasIgnored bool
}

// hostSide is what files without device code show of why they have none.
type hostSide struct {
	emptyLink []archdb.Code // the images of a device link without kernels
	loadsCode bool
}

func (h *hostSide) note(f *fatbin.File) {
	h.loadsCode = h.loadsCode || f.LoadsCode
	if link, ok := list.Find(f.Containers, func(c *fatbin.Container) bool { return c.DeviceLinked }); ok {
		h.emptyLink = link.Codes()
	}
}

// checkArguments adds a verdict for each argument in which nothing could be judged.
func (s *surveyor) checkArguments(hauls []haul) {
	judged := list.Filter(s.report.Files, func(f *File) bool { return !f.IsStandIn })
	isJudged := func(f *File) bool {
		_, found := slices.BinarySearchFunc(judged, f, byLocation)
		return found
	}
	empty := list.Filter(hauls, func(h haul) bool { return !slices.ContainsFunc(h.files, isJudged) })
	if needed := list.Filter(empty, func(h haul) bool { return !h.Optional && !h.hasIgnored }); needed != nil || len(empty) < len(hauls) {
		empty = needed
	}
	for _, h := range empty {
		isSaid := slices.ContainsFunc(s.report.Files, func(f *File) bool {
			return strings.HasPrefix(f.Location.String(), h.Name) && f.Findings[0].Reason == verdict.NoDeviceCode
		})
		if !isSaid {
			s.addStandIn(files.Location{Path: h.Name}, nil, h.finding())
		}
	}
}

func (h haul) finding() verdict.Finding {
	switch {
	case len(h.files) > 0:
		f := verdict.Finding{Verdict: verdict.Unknown, Reason: verdict.RunTime, Message: "it compiles its kernels at run time, with an NVRTC that is not here"}
		return f.WithRemedy(fix.Advise("verify it where it is installed, together with NVRTC's libraries"))
	case h.emptyLink != nil:
		message := fmt.Sprintf("its device link, for %s, left no kernels; nvcc only warns when the objects are for other architectures", text.List(h.emptyLink))
		f := verdict.Finding{Verdict: verdict.Fail, Reason: verdict.LostKernels, Message: message}
		return f.WithRemedy(buildAgain("give the device link the architectures of its objects"))
	case h.hasIgnored:
		return verdict.Finding{Verdict: verdict.Fail, Reason: verdict.NoDeviceCode, Message: "it holds no device code but in what is ignored"}.WithRemedy(fix.Advise("ignore less"))
	case h.loadsCode:
		f := verdict.Finding{Verdict: verdict.Unknown, Reason: verdict.RunTime, Message: "it loads kernels at run time, which are made then or lie elsewhere"}
		return f.WithRemedy(fix.Advise("if it loads them from files, verify those with it"))
	}
	return withoutCode("it holds no device code", "build it with CUDA turned on")
}

func withoutCode(message, advice string) verdict.Finding {
	return verdict.Finding{Verdict: verdict.Fail, Reason: verdict.NoDeviceCode, Message: message}.WithRemedy(buildAgain(advice))
}

func (s *surveyor) addStandIn(at files.Location, d *python.Distribution, x verdict.Finding) *File {
	f := &File{Location: at, IsStandIn: true, Package: d, Result: verdict.Result{Findings: verdict.All(s.Policy.Targets, x)}}
	s.report.Files = append(s.report.Files, f)
	return f
}

func buildAgain(advice string) fix.Fix {
	return fix.Fix{Advice: advice, Command: fix.Command{}.AsRebuild()}
}
