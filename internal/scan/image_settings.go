package scan

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"archc/archdb"
	"archc/internal/files"
	"archc/internal/text"
)

// Image is what a container image has for NVIDIA's container toolkit.
type Image struct {
	Location     files.Location // its files are members of this
	CPU          archdb.CPU     // empty if it does not say
	Requirements []Requirement
	Compat       archdb.Driver // the cuda-compat in it; zero if there is none
}

// Requirement is a variable that keeps an image from starting on some machines.
type Requirement struct {
	Variable string
	Value    archdb.Requirement
}

// Holds reports whether a file is in the image.
func (img Image) Holds(file files.Location) bool {
	_, isUnder := file.Under(img.Location.Inside(""))
	return isUnder
}

// readSettings takes in an image's configuration. One that cannot be read asks for nothing.
func (img *Image) readSettings(open opener, name string) {
	config, _ := readJSON[struct {
		Architecture string
		Config       v1.Config
	}](open, name)
	img.CPU = archdb.CPUNamed(config.Architecture)
	variables := map[string]string{}
	for _, setting := range config.Config.Env {
		variable, value, _ := strings.Cut(setting, "=")
		variables[variable] = value
	}
	if isDisabled, _ := strconv.ParseBool(variables["NVIDIA_DISABLE_REQUIRE"]); isDisabled {
		return
	}
	for _, variable := range slices.Sorted(maps.Keys(variables)) {
		// JetPack's variable lists what to mount.
		if strings.HasPrefix(variable, "NVIDIA_REQUIRE_") && !strings.HasPrefix(variable, "NVIDIA_REQUIRE_JETPACK") {
			img.Requirements = append(img.Requirements, Requirement{variable, archdb.Requirement(variables[variable])})
		}
	}
}

var compatLibrary = text.Pattern(`^usr/local/cuda[^/]*/compat/(?:lib\.real/)?libcuda\.so\.(\d{3}\.[\d.]+)$`)

// noteCompat looks for the newest cuda-compat among the entries of a layer.
func (img *Image) noteCompat(entries []*tarEntry) {
	for _, e := range entries {
		if e.data == nil || e.data.Size() == 0 || !strings.Contains(e.name, "/compat/") {
			continue
		}
		if m := compatLibrary().FindStringSubmatch(e.name); len(m) > 0 {
			if d, err := archdb.ParseDriver(m[1]); err == nil && d.CUDA > img.Compat.CUDA {
				img.Compat = d
			}
		}
	}
}
