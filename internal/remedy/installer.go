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
	if env == nil {
		if byUV {
			return []string{"uv", "pip", "install"}
		}
		return []string{"pip", "install"}
	}
	_, err := exec.LookPath("uv")
	hasUV, hasPip := err == nil && !env.IsWindows, env.Has("pip")
	if hasUV && byUV || !hasPip && (byUV || env.IsUV) {
		return []string{"uv", "pip", "install", "--python", env.Interpreter}
	}
	if interpreter, ok := python.OfScript("pip"); ok {
		if pips, err := python.Find(interpreter); err == nil && slices.Equal(pips.Sites, env.Sites) {
			return []string{"pip", "install"}
		}
	}
	if hasUV && !hasPip {
		return []string{"uv", "pip", "install", "--python", env.Interpreter}
	}
	return []string{env.Interpreter, "-m", "pip", "install"}
}
