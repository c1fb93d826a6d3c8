package rewrite

// The names by which the shim knows a build system's files. The shim lies below the plugins, and meets builds that
// `archc run` never saw, so it cannot ask them.
var (
	probeFolders = []string{
		"CMakeScratch", "CMakeTmp", "CompilerIdCUDA", "_CMakeLTOTest-CUDA", // CMake
		"meson-private", // Meson
	}
	// probeFiles are without their endings.
	probeFiles = []string{
		"CMakeCUDACompilerId", "CMakeCUDACompilerABI", "__cmake_determine_cuda", // CMake
		"detect_cuda_compute_capabilities", "detect_cuda_archs", // CMake's and PyTorch's lists of this machine's GPUs
		"conftest",                       // autoconf
		"OpenCVDetectCudaArch",           // OpenCV
		"detect_tcnn_cuda_architectures", // tiny-cuda-nn
	}
	// buildFiles lie at the top of a build folder whose tool reads dependency files.
	buildFiles = []string{"CMakeCache.txt", "build.ninja"}
)
