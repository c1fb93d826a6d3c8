package rewrite

// RouteReason is why a line takes its way. `archc plan --json` and ARCHC_LOG show these names, so they stay.
type Reason string

// The reasons.
const (
	Disabled     Reason = "disabled"
	Nested       Reason = "nested"
	Question     Reason = "question"
	NoFatbin     Reason = "no-fatbin"
	Probe        Reason = "probe"
	NoDeviceCode Reason = "no-device-code"
	NoTargets    Reason = "no-targets"
	Unreadable   Reason = "unreadable"
	HostLink     Reason = "host-link"

	CcacheAsks Reason = "ccache-asks"
	Launcher   Reason = "launcher"

	DryRun       Reason = "dry-run"
	RunsProgram  Reason = "runs-program"
	PipelineOff  Reason = "pipeline-off"
	NotOneSource Reason = "not-one-source"
	ReportsSteps Reason = "reports-steps"
	SpecialFile  Reason = "special-file"
	Wrapper      Reason = "wrapper"
	Refused      Reason = "refused"
	UnknownPlan  Reason = "unknown-plan"

	OneSource Reason = "one-source"
)

// routes has a row for each reason: the way that it leads to, and the reason in words.
var routes = map[Reason]struct {
	way Way
	why string
}{
	Disabled:     {Plain, "ARCHC_DISABLE is set"},
	Nested:       {Plain, "a shim above this one has dealt with the line"},
	Question:     {Plain, "it only asks a question"},
	NoFatbin:     {Plain, "it makes no fatbin"},
	Probe:        {Plain, "it is a build system's check, whose answer must not change"},
	NoDeviceCode: {Plain, "it compiles no device code"},
	NoTargets:    {Plain, "the policy names no targets"},
	Unreadable:   {Plain, "the line cannot be read"},
	HostLink:     {Plain, "it links no relocatable device code"},

	CcacheAsks: {Cache, "a ccache in front of the shim asks what the source depends on"},
	Launcher:   {Cache, "the launcher may have the result"},

	DryRun:       {Whole, "it only prints nvcc's steps"},
	RunsProgram:  {Whole, "it also runs the program"},
	PipelineOff:  {Whole, "the pipeline is off"},
	NotOneSource: {Whole, "it does not compile one source"},
	ReportsSteps: {Whole, "it asks nvcc to report on its own steps"},
	SpecialFile: {Whole, "its source or its output's folder is missing, " +
		"or one of its files is a pipe, a device or the like"},
	Wrapper:     {Whole, "nvcc is a wrapper, which may do more than its plan shows"},
	Refused:     {Whole, "nvcc refuses the line"},
	UnknownPlan: {Whole, "archc does not understand nvcc's plan"},

	OneSource: {Pipeline, "it compiles one source, whose steps can run side by side"},
}
