package doctor

import (
	"errors"
	"path/filepath"
	"strings"

	"archc/archdb"
	"archc/internal/host"
	"archc/internal/loader"
)

func (m *Machine) examineDriver(system *loader.System) {
	m.GPUs, m.NoGPU = host.GPUs()
	if failure, ok := errors.AsType[*host.DriverError](m.NoGPU); ok {
		m.DriverSaid = failure.Said
	}
	m.AreHidden = m.GPUs != nil && host.LeavesNoGPU()
	if m.LibraryPath = system.LibraryPath(); m.LibraryPath == nil || m.GPUs == nil {
		return
	}
	process, _ := system.Start("")
	found := process.Find("libcuda.so.1")
	if found == nil || !found.OnLibraryPath {
		return
	}
	// The driver's own is named after its version, and cuda-compat's too, which counts only where it works.
	own, err := archdb.ParseDriver(strings.TrimPrefix(filepath.Base(found.Real()), "libcuda.so."))
	kernel := m.GPUs[0].Driver
	switch {
	case filepath.Base(filepath.Dir(found.Real())) == "stubs":
		m.WrongCUDA = &Libcuda{Path: found.Path}
	case err == nil && kernel.Name == kernel.Version() && kernel.CUDA != 0 && own.CUDA != kernel.CUDA:
		m.WrongCUDA = &Libcuda{found.Path, own}
	}
}
