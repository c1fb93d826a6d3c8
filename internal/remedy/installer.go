package remedy

import (
	"os/exec"
	"slices"

	"archc/internal/python"
)

// InstallerFor returns the shortest command that installs into this very environment, with the tool that installed a
// distribution. Either may be nil.
func InstallerFor(env *python.Env, d *python.Distribution) []string {
	byUV := d != nil && d.Installer == "uv"
	switch {
	case env == nil && byUV:
		return []string{"uv", "pip", "install"}
	case env == nil:
		return []string{"pip", "install"}
	}
	_, err := exec.LookPath("uv")
	hasUV, hasPip := err == nil && !env.IsWindows, env.Has("pip")
	uv := []string{"uv", "pip", "install", "--python", env.Interpreter}
	switch {
	case byUV && hasUV, byUV && !hasPip, env.IsUV && !hasPip:
		return uv
	case isPipOnPathFor(env):
		return []string{"pip", "install"}
	case hasUV && !hasPip:
		return uv
	}
	return []string{env.Interpreter, "-m", "pip", "install"}
}

func isPipOnPathFor(env *python.Env) bool {
	interpreter, found := python.OfScript("pip")
	if !found {
		return false
	}
	pips, err := python.Find(interpreter)
	return err == nil && slices.Equal(pips.Sites, env.Sites)
}
