package record

// DisableVariable makes the shim plain nvcc, and the launcher the plain compiler. The user sets it.
const DisableVariable = "ARCHC_DISABLE"

// These are all the private variables that pass between archc's processes. A build folder keeps its shim, so the two
// ends may be different releases: no name or meaning may change.
const (
	// JournalVariable names the file in which shims tell what they did.
	// Set by `archc run`; read by every shim.
	JournalVariable = "ARCHC_JOURNAL"

	// MayRestartVariable says that the build will be started again if a shim's event has WantsUnset.
	// Set by `archc run`; read by a shim that compiles.
	MayRestartVariable = "ARCHC_MAY_RESTART"

	// UnpinnedVariable says that the environment holds all the settings, so that one which it lacks must not come from
	// the pins of an earlier run, and that the stamps have been renewed.
	// Set by `archc run`; read by every shim, and by `archc cmake-folder --watch`.
	UnpinnedVariable = "ARCHC_UNPINNED"

	// ExportsVariable holds rewrite.Exports: what archc has put into projects' own variables.
	// Set by `archc run` and `archc env`, and stored in pins; read by every shim, and by a later `run` or `env`.
	ExportsVariable = "ARCHC_EXPORTED"

	// CalledVariable lists the nvccs that shims above this process have started. One of them may be a wrapper that
	// calls a shim again, which then acts as plain nvcc and looks further.
	// Set by a shim for nvcc; read by any shim below that nvcc, and by the library of --catch-nvcc.
	CalledVariable = "ARCHC_CALLED"

	// CacheMissVariable holds a shim's scratch folder, and tells archc that ccache has started it for a miss.
	// Set by a shim for its ccache; read, and then unset, by the archc that ccache starts.
	CacheMissVariable = "ARCHC_CACHE_MISS"

	// CatchVariable names the shim that takes the place of a real nvcc which a build starts by its full path.
	// Set by `archc run --catch-nvcc`; read by the library that it preloads, mirror/catch.c.txt.
	CatchVariable = "ARCHC_CATCH"

	// HostVariable names the host compiler that nvcc gets, where the usual one does not work with the toolkit.
	// UnfitHostsVariable lists the paths by which a line may name that usual one.
	// Set by `archc run` and `archc env`, and stored in pins; read by every shim.
	HostVariable       = "ARCHC_HOST"
	UnfitHostsVariable = "ARCHC_UNFIT_HOSTS"

	// ShimVariable names the one shim that a build folder's pins are for. It is never in the environment.
	// Stored in those pins by `archc run` and `archc cmake-folder`; read by a shim that runs in the folder.
	ShimVariable = "ARCHC_SHIM"
)
