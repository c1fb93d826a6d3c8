package remedy

import (
	"cmp"
	"fmt"
	"os/exec"
	"path/filepath"

	"archc/internal/conda"
	"archc/internal/files"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/text"
)

// Channel is the origin of conda's packages.
type Channel struct {
	Name     string
	Tool     string   // conda, mamba or micromamba
	Prefix   string   // of its environment, if that is on this machine
	Channels []string // its own first, then the environment's others; nil if its own is not known
}

// ChannelOf reads where a conda package came from.
func ChannelOf(p *conda.Package) Channel {
	c := Channel{Name: p.Name, Tool: "conda"}
	if p.Channel != "" {
		c.Channels = []string{p.Channel}
	}
	if !filepath.IsAbs(p.Home) || !files.IsDir(filepath.Join(p.Home, "conda-meta")) {
		return c
	}
	c.Prefix = p.Home
	c.Channels = conda.Channels(p.Home, p.Name)
	isThere := func(tool string) bool { _, err := exec.LookPath(tool); return err == nil }
	usual := conda.LastTool(p.Home)
	found, _ := list.Find([]string{usual, "conda", "mamba", "micromamba"}, isThere)
	c.Tool = cmp.Or(found, usual) // the usual one may be a function of the user's shell
	return c
}

// Fix leaves the choice to conda's solver, which lists its changes and asks before it makes them.
func (c Channel) Fix(w Wanted) fix.Fix { return w.orRepair(c.another(w)) }

func (c Channel) another(w Wanted) fix.Fix {
	advice := fmt.Sprintf("%sinstall a build of %s %s", w.Otherwise(), c.Name, w)
	switch {
	case !validName().MatchString(c.Name):
		return fix.Fix{Advice: advice}
	case len(c.Channels) == 0, w.Lack == OlderGPU, w.Lack == OtherTorch, w.Lack == ThisSystem:
		return fix.Advise("%s; `%s` lists them", advice, text.Command(c.Tool, "search", c.Name))
	case w.Lack == DeviceCode:
		return fix.Fix{Advice: advice, Command: c.Install(c.Name + "=*=*cu*")}
	case w.Lack == OtherCUDA:
		return fix.Fix{Advice: advice, Command: c.Install(c.Name, "cuda-version="+w.CUDA.String())}
	}
	return fix.Fix{Advice: advice + ", if its channel has a newer one", Command: c.Update(c.Name)}
}

// Install returns the command that installs from the package's channels into its environment.
func (c Channel) Install(args ...string) fix.Command { return c.command("install", args...) }

// Update is Install for the newest version that fits.
func (c Channel) Update(name string) fix.Command { return c.command("update", name) }

func (c Channel) command(verb string, args ...string) fix.Command {
	command := []string{c.Tool, verb}
	if c.Prefix != "" {
		command = append(command, "--prefix", c.Prefix, "--override-channels")
	}
	for _, channel := range c.Channels {
		command = append(command, "-c", channel)
	}
	return fix.Run(append(command, args...)...)
}
