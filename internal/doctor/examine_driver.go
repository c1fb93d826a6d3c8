package doctor

import (
	"errors"
	"path/filepath"
	"strings"

	"archc/archdb"
	"archc/internal/host"
)

// examineDriver asks for the GPUs, and sees whether programs would get to them.
func (e *examiner) examineDriver() {
	e.libraryPath = e.system.LibraryPath()
	e.gpus, e.gpusErr = host.GPUs()
	if broken, ok := errors.AsType[*host.DriverError](e.gpusErr); ok {
		e.driverSaid = broken.Said
	}
	if len(e.gpus) > 0 {
		e.areHidden = host.LeavesNoGPU()
		e.wrongLibcuda = e.findWrongLibcuda(e.gpus[0].Driver)
	}
}

// findWrongLibcuda returns a libcuda that programs would take from LD_LIBRARY_PATH and that cannot work, or nil.
func (e *examiner) findWrongLibcuda(kernel archdb.Driver) *libcuda {
	if len(e.libraryPath) == 0 {
		return nil
	}
	process, _ := e.system.Start("")
	found := process.Find("libcuda.so.1")
	if found == nil || !found.OnLibraryPath {
		return nil
	}
	if filepath.Base(filepath.Dir(found.Real())) == "stubs" {
		return &libcuda{path: found.Path}
	}
	// A libcuda is named after its driver's version. Where cuda-compat works, its libcuda is newer, and is not wrong.
	own, err := archdb.ParseDriver(strings.TrimPrefix(filepath.Base(found.Real()), "libcuda.so."))
	usesCompat := kernel.Name != kernel.Version()
	if err != nil || usesCompat || kernel.CUDA == 0 || own.CUDA == kernel.CUDA {
		return nil
	}
	return &libcuda{path: found.Path, driver: own}
}
