package fetch

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"archc/internal/files"
	"archc/internal/list"
	"archc/internal/process"
	"archc/internal/release"
	"archc/internal/text"
	"archc/internal/ui"
)

// client is the path of a program that installs conda's packages.
type client string

var errNoClient = errors.New("neither micromamba, mamba nor conda is on PATH, and this archc came without its own")

// findClient prefers the user's own, whose settings are sure to suit it.
func findClient() (client, error) {
	self, _ := os.Executable()
	carried := filepath.Join(filepath.Dir(self), release.Client)
	for _, name := range []string{"micromamba", "mamba", "conda", carried} {
		if path, err := exec.LookPath(name); err == nil {
			return client(files.Abs(path)), nil
		}
	}
	return "", errNoClient
}

// session is a client at work in a draft. It reads the user's settings, and writes only to the draft.
type session struct {
	client
	prefix, downloads string
	env               []string
	log               ui.Printer
}

func (c client) open(draft string, log ui.Printer) (session, error) {
	s := session{
		client: c, log: log, prefix: filepath.Join(draft, "prefix"), downloads: filepath.Join(draft, "downloads"),
	}
	home := filepath.Join(draft, "home")
	s.env = append(os.Environ(),
		"HOME="+home, "XDG_CACHE_HOME="+filepath.Join(draft, "cache"), "CONDA_PKGS_DIRS="+s.downloads,
		"CONDA_CREATE_DEFAULT_PACKAGES=", "CONDA_PINNED_PACKAGES=", "CONDA_NOTIFY_OUTDATED_CONDA=false",
		// The downloads go with the draft, so no file may be a link to them.
		"CONDA_ALWAYS_SOFTLINK=false", "MAMBA_ALWAYS_SOFTLINK=false")
	if err := os.MkdirAll(s.downloads, 0o755); err != nil {
		return s, err
	}
	return s, shadowHome(home)
}

// shadowHome makes a home of links to all in the user's, but for the list in which every client enters a new prefix.
// micromamba has no setting against that.
func shadowHome(shadow string) error {
	home, _ := os.UserHomeDir()
	if err := linkAllBut(".conda", home, shadow); err != nil {
		return err
	}
	return linkAllBut("environments.txt", filepath.Join(home, ".conda"), filepath.Join(shadow, ".conda"))
}

func linkAllBut(spared, from, to string) error {
	if err := os.MkdirAll(to, 0o700); err != nil {
		return err
	}
	entries, _ := os.ReadDir(from)
	for _, e := range list.Filter(entries, func(e fs.DirEntry) bool { return e.Name() != spared }) {
		if err := os.Symlink(filepath.Join(from, e.Name()), filepath.Join(to, e.Name())); err != nil {
			return err
		}
	}
	return nil
}

// create installs some packages, with those of the extras that the channel has.
func (s session) create(ctx context.Context, needed, extras []string) error {
	defer s.showProgress()()
	for {
		said, err := s.run(ctx, slices.Concat(needed, extras))
		found := list.Filter(extras, func(name string) bool { return !isUnavailable(name, said) })
		if err == nil || len(found) == len(extras) {
			return err
		}
		extras = found
		if err := os.RemoveAll(s.prefix); err != nil {
			return err
		}
	}
}

// isUnavailable reports whether a client's failure is its solver's, and names a package.
func isUnavailable(name, said string) bool {
	at := unsolvable().FindStringIndex(said)
	return len(at) > 0 && strings.Contains(said[at[0]:], name)
}

var unsolvable = text.Pattern(`Could not solve|PackagesNotFound|Unsatisfiable`)

func (s session) run(ctx context.Context, specs []string) (said string, err error) {
	const grace = 2 * time.Second
	args := []string{
		"create", "--yes", "--prefix", s.prefix, "--no-deps", "--override-channels", "--channel", "conda-forge",
	}
	cmd := process.Disposable(string(s.client), append(args, specs...)...)
	var output bytes.Buffer
	cmd.Env, cmd.Stdout, cmd.Stderr = s.env, &output, &output
	status, err := process.Run(ctx, cmd, grace)
	said = output.String()
	switch {
	case err != nil:
		return said, fmt.Errorf("cannot run %s: %w", s.client, err)
	case !status.OK():
		return said, fmt.Errorf("%s says: %s", filepath.Base(string(s.client)), complaintIn(said))
	case !files.IsDir(filepath.Join(s.prefix, "conda-meta")): // as under dry_run in a .condarc
		return said, fmt.Errorf("%s installed nothing", filepath.Base(string(s.client)))
	}
	return said, nil
}

var (
	// telling matches the words of a client that name a cause, where its other lines only report the effects.
	telling = text.Pattern(`(?im)^.*(No space left|quota exceeded|Download error|Could(n't| not) (resolve|connect)|` +
		`HTTP \d{3}|SSL|proxy|does not exist|are not available|nothing provides).*$`)
	credentials = text.Pattern(`://[^/@\s]+@|/t/[\w-]+`)
)

// complaintIn returns the line of a client's output that best says why it failed.
func complaintIn(said string) string {
	lines := strings.Split(strings.TrimSpace(said), "\n")
	line := lines[len(lines)-1]
	if found := telling().FindString(said); found != "" {
		line = found
	}
	line = credentials().ReplaceAllStringFunc(line, func(secret string) string {
		if strings.HasPrefix(secret, "://") {
			return "://"
		}
		return ""
	})
	return strings.Join(strings.Fields(line), " ")
}

func isDiskFull(err error) bool {
	words := strings.ToLower(err.Error())
	return strings.Contains(words, "no space left") || strings.Contains(words, "quota exceeded")
}

// showProgress says from time to time how much has been downloaded, and at the end how much that was in all.
func (s session) showProgress() (stop func()) {
	start := time.Now()
	say := func() {
		if size := s.downloaded(); size > 0 {
			s.log.Message(fmt.Sprintf("%s downloaded in %s", text.Size(size), time.Since(start).Round(time.Second)))
		}
	}
	pause := 15 * time.Second
	if s.log.IsTerminal {
		pause = 3 * time.Second
	}
	stopTicking := ui.Every(pause, say)
	return func() {
		stopTicking()
		say()
	}
}

// downloaded adds up the packages so far, whole or not.
func (s session) downloaded() (size int64) {
	_ = filepath.WalkDir(s.downloads, func(path string, e fs.DirEntry, _ error) error {
		switch {
		case e == nil: // the client has moved it
		case e.IsDir() && (e.Name() == "cache" || files.IsDir(filepath.Join(path, "info"))): // an index, or unpacked
			return fs.SkipDir
		case strings.Contains(e.Name(), ".conda"), strings.Contains(e.Name(), ".tar.bz2"):
			if info, _ := e.Info(); info != nil {
				size += info.Size()
			}
		}
		return nil
	})
	return size
}
