package rewrite

// RouteReason is why a line takes its way. `archc plan --json` and ARCHC_LOG show these names, so they stay.
type RouteReason string

// The reasons.
const (
	ReasonDisabled     RouteReason = "disabled"
	ReasonNested       RouteReason = "nested"
	ReasonQuestion     RouteReason = "question"
	ReasonNoFatbin     RouteReason = "no-fatbin"
	ReasonProbe        RouteReason = "probe"
	ReasonNoDeviceCode RouteReason = "no-device-code"
	ReasonNoTargets    RouteReason = "no-targets"
	ReasonUnreadable   RouteReason = "unreadable"
	ReasonHostLink     RouteReason = "host-link"

	ReasonCcacheAsks RouteReason = "ccache-asks"
	ReasonLauncher   RouteReason = "launcher"

	ReasonDryRun       RouteReason = "dry-run"
	ReasonRunsProgram  RouteReason = "runs-program"
	ReasonPipelineOff  RouteReason = "pipeline-off"
	ReasonNotOneSource RouteReason = "not-one-source"
	ReasonReportsSteps RouteReason = "reports-steps"
	ReasonSpecialFile  RouteReason = "special-file"
	ReasonWrapper      RouteReason = "wrapper"
	ReasonRefused      RouteReason = "refused"
	ReasonUnknownPlan  RouteReason = "unknown-plan"

	ReasonOneSource RouteReason = "one-source"
)

// routes has a row for each reason: the way that it leads to, and the reason in words.
var routes = map[RouteReason]struct {
	way Way
	why string
}{
	ReasonDisabled:     {WayPlain, "ARCHC_DISABLE is set"},
	ReasonNested:       {WayPlain, "a shim above this one has dealt with the line"},
	ReasonQuestion:     {WayPlain, "it only asks a question"},
	ReasonNoFatbin:     {WayPlain, "it makes no fatbin"},
	ReasonProbe:        {WayPlain, "it is a build system's check, whose answer must not change"},
	ReasonNoDeviceCode: {WayPlain, "it compiles no device code"},
	ReasonNoTargets:    {WayPlain, "the policy names no targets"},
	ReasonUnreadable:   {WayPlain, "the line cannot be read"},
	ReasonHostLink:     {WayPlain, "it links no relocatable device code"},

	ReasonCcacheAsks: {WayCache, "a ccache in front of the shim asks what the source depends on"},
	ReasonLauncher:   {WayCache, "the launcher may have the result"},

	ReasonDryRun:       {WayWhole, "it only prints nvcc's steps"},
	ReasonRunsProgram:  {WayWhole, "it also runs the program"},
	ReasonPipelineOff:  {WayWhole, "the pipeline is off"},
	ReasonNotOneSource: {WayWhole, "it does not compile one source"},
	ReasonReportsSteps: {WayWhole, "it asks nvcc to report on its own steps"},
	ReasonSpecialFile: {WayWhole, "its source or its output's folder is missing, " +
		"or one of its files is a pipe, a device or the like"},
	ReasonWrapper:     {WayWhole, "nvcc is a wrapper, which may do more than its plan shows"},
	ReasonRefused:     {WayWhole, "nvcc refuses the line"},
	ReasonUnknownPlan: {WayWhole, "archc does not understand nvcc's plan"},

	ReasonOneSource: {WayPipeline, "it compiles one source, whose steps can run side by side"},
}
