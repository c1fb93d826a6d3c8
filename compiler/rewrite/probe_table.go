package rewrite

// signs are the names by which the shim knows a build system's files. The shim lies below the plugins, and meets
// builds that `archc run` never saw, so it cannot ask them.
type signs struct {
	// Probes are the small compiles with which a build system asks the compiler questions. An added architecture can
	// turn a yes into a no, which silently switches a feature off.
	probeFolders []string
	probeFiles   []string // without their endings

	buildFiles []string // at the top of a build folder whose tool reads dependency files
}

var table = []signs{
	{
		probeFolders: []string{"CMakeScratch", "CMakeTmp", "CompilerIdCUDA", "_CMakeLTOTest-CUDA"},
		probeFiles:   []string{"CMakeCUDACompilerId", "CMakeCUDACompilerABI", "__cmake_determine_cuda", "detect_cuda_compute_capabilities", "detect_cuda_archs"},
		buildFiles:   []string{"CMakeCache.txt"},
	},
	{probeFolders: []string{"meson-private"}},
	{buildFiles: []string{"build.ninja"}},
	{probeFiles: []string{"conftest"}},
	{probeFiles: []string{"OpenCVDetectCudaArch", "detect_tcnn_cuda_architectures"}},
}
