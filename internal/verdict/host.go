package verdict

import (
	"fmt"
	"slices"

	"archc/archdb"
	"archc/internal/fatbin"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/text"
)

// This file judges a file's host code, which has to load before any of its kernels can.

// newestCall returns the function of the driver, among those that a file imports, that needs the newest driver.
func newestCall(f *fatbin.File) (newest string) {
	for _, name := range f.DriverCalls {
		if archdb.NeedOfFunction(name).CUDA > archdb.NeedOfFunction(newest).CUDA {
			newest = name
		}
	}
	return newest
}

// host judges whether the target's driver is new enough for the host code. In a file with containers, each of those
// answers for the runtime.
func (j judge) host(holdsCode bool) outcome {
	var all []demand
	if !holdsCode && j.file.CallsCUDA {
		all = append(all, demand{archdb.NeedOfToolkit(j.runtime), OldDriver, itsRuntime})
	}
	if name := newestCall(j.file); name != "" {
		what := "it imports the driver's " + name + ", which"
		all = append(all, demand{archdb.NeedOfFunction(name), NewFunction, what})
	}
	return meet(outcome{verdict: Native}, j.target, all...)
}

// WithoutKernels gives verdicts to a file that calls CUDA and has no kernels: it runs wherever it loads.
func (r Reading) WithoutKernels() Reading {
	r.HasVerdicts = true
	return r
}

// NeedOfHost returns the oldest driver with which the host code loads on the i-th target.
func (r Reading) NeedOfHost(i int) archdb.Need {
	if r.columns[i].whole != nil {
		return archdb.Need{}
	}
	return r.columns[i].host.need
}

// WithDeviceLinks returns the reading as it is beside a library that holds the device link of some objects.
func (r Reading) WithDeviceLinks(objects []fatbin.Module) Reading {
	r.unlinked = list.Filter(r.unlinked, func(m fatbin.Module) bool { return !slices.Contains(objects, m) })
	return r
}

// notLoading returns the finding on a file that does not load on a column's target, or nil.
func (r Reading) notLoading(c column) *Finding {
	switch {
	case len(r.unlinked) > 0:
		return new(r.withoutDeviceLink(c.target))
	case c.host.runs(), c.host.verdict == "":
		return nil
	}
	f := &Finding{
		Target: c.target, Verdict: c.host.verdict, Reason: c.host.reason, Message: c.host.wording.One, Need: c.need(),
	}
	orDriver := OrNewerDriver(f.NewerDriver())
	switch {
	case f.Verdict == Exempt:
		f.RunsNothing = true
	case f.Reason == OldDriver:
		f.Fix = r.fix(part{outcome: c.host}, c)
	default:
		f.Fix = fix.Advise("%suse a build of it for CUDA %s or older", orDriver, c.target.Assumed().CUDA)
	}
	return f
}

func (r Reading) withoutDeviceLink(t archdb.Target) Finding {
	sources := list.Distinct(list.Map(r.unlinked, fatbin.Module.Source))
	objects, were := text.Count(len(r.unlinked), "object"), "were"
	if len(r.unlinked) == 1 {
		were = "was"
	}
	f := Finding{Target: t, Verdict: Fail, Reason: NoDeviceLink}
	f.Message = fmt.Sprintf("it does not load: %s with relocatable device code %s in no device link", objects, were)
	if sources = list.Filter(sources, func(s string) bool { return s != "" }); len(sources) > 0 {
		f.Message += " (" + text.Few(sources, 3) + ")"
	}
	f.Fix = fix.Advise("give every object from -dc or -rdc=true to `nvcc -dlink`, and link its result too; " +
		"PyTorch's CUDAExtension takes dlink=True, and CMake CUDA_RESOLVE_DEVICE_SYMBOLS")
	return f
}
