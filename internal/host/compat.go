package host

import (
	"io/fs"
	"path"
	"path/filepath"
	"strings"

	"archc/archdb"
	"archc/internal/text"
)

// withCompat gives a card the CUDA version of cuda-compat, where cuda-compat is in use and works on the card. On other
// cards it makes every program fail with error 804.
func (m machine) withCompat(c card) archdb.Target {
	isUnknown := !c.Product && !consumerBrand().MatchString(c.label)
	takesCompat := c.TakesCompat() || c.Arch.Info().Tegra || isUnknown || strings.Contains(c.label, "Server")
	if takesCompat && c.Driver.CUDA != 0 {
		c.Driver = c.Driver.WithCompat(max(m.cudaInBanner(), m.cudaOnLibraryPath()))
	}
	return c.Target
}

var (
	consumerBrand = text.Pattern(`GeForce|Quadro|RTX|TITAN`)
	bannerCUDA    = text.Pattern(`CUDA (?:UMD )?Version *: *(\d+\.\d+)`)
)

// cudaInBanner returns the version that nvidia-smi has from the libcuda which the loader gave it.
func (m machine) cudaInBanner() (v archdb.CUDA) {
	banner, _ := m.smi()
	if found := bannerCUDA().FindStringSubmatch(banner); len(found) > 0 {
		v, _ = archdb.ParseCUDA(found[1])
	}
	return v
}

// cudaOnLibraryPath returns the version of the first libcuda on LD_LIBRARY_PATH, whose file is named after its driver.
func (m machine) cudaOnLibraryPath() archdb.CUDA {
	for _, dir := range filepath.SplitList(m.getenv("LD_LIBRARY_PATH")) {
		name := strings.TrimPrefix(path.Join(dir, "libcuda.so.1"), "/")
		if info, err := fs.Stat(m.root, name); err != nil || info.Size() == 0 {
			continue
		}
		file, _ := fs.ReadLink(m.root, name)
		driver, _ := archdb.ParseDriver(strings.TrimPrefix(path.Base(file), "libcuda.so."))
		return driver.CUDA
	}
	return 0
}
