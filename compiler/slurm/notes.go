package slurm

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"archc/internal/files"
	"archc/internal/host"
	"archc/internal/list"
)

// Terms asks Slurm how it runs the job's steps. Only the first of a job's shims asks, and the others read its note.
func (a Allocation) Terms(ctx context.Context) Terms {
	path := a.note("terms")
	if t, ok := readTerms(path); ok {
		return t
	}
	defer lockNote(ctx, path)()
	if t, ok := readTerms(path); ok {
		return t
	}
	if ctx.Err() != nil { // the build is being stopped, so Slurm is not asked
		return a.terms(answers{})
	}
	t := a.terms(a.ask())
	if content, err := json.Marshal(t); err == nil && len(t.Hosts) > 0 && ctx.Err() == nil {
		writeNote(path, content)
	}
	return t
}

func readTerms(path string) (t Terms, ok bool) {
	content, err := os.ReadFile(path)
	return t, err == nil && json.Unmarshal(content, &t) == nil && t.Capacity.CPUs > 0
}

// ask runs Slurm's programs.
func (a Allocation) ask() answers {
	show := func(what ...string) string {
		shown, err := host.Ask("scontrol", append([]string{"show"}, what...)...)
		if err != nil { // scontrol prints some of its errors where the answer would be
			return ""
		}
		return shown
	}
	said := answers{hostnames: show("hostnames", a.nodeList), config: show("config"), nodes: show("node", a.nodeList)}
	if a.memory == 0 {
		said.job = show("job", a.Job)
	}
	said.refused = list.Filter([]string{exact, overlap}, func(option string) bool {
		_, err := host.Ask(a.srun, option, "--version")
		return err != nil && strings.Contains(err.Error(), option)
	})
	return said
}

// note returns the path in the cache of something that is known of the job, or "" if there is no cache.
func (a Allocation) note(subject ...string) string {
	dir, err := files.Cache("slurm")
	if err != nil {
		return ""
	}
	shape := fmt.Sprint(a.cpus, a.threadsPerCore, a.memory, a.gpuMemory)
	return filepath.Join(dir, files.Key(a.cluster, a.Job, a.restarts, a.nodeList, shape)+"-"+files.Key(subject...))
}

// writeNote keeps a note if it can. If not, the next shim finds out for itself.
func writeNote(path string, content []byte) {
	if path != "" {
		_ = files.Write(path, content, 0o600)
	}
}

// lockNote keeps a build's shims from all asking at once what a note will say. Without the lock they only ask twice.
func lockNote(ctx context.Context, path string) (unlock func()) {
	if path == "" {
		return func() {}
	}
	lock := flock.New(path + ".lock")
	_, _ = lock.TryLockContext(ctx, 100*time.Millisecond)
	return func() { _ = lock.Close() }
}
