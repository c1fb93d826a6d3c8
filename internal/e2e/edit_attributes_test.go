package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// attributesScript sets and lists the attributes that no tool of the tests' has a command for.
const attributesScript = `import os, struct, sys
def acl(user):  # the owner may do all, one other user and the group may read and run
    entries = (1, 7, -1), (2, 5, user), (4, 5, -1), (16, 5, -1), (32, 0, -1)
    return struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
values = {
    "user.origin": b"ci", "system.posix_acl_access": acl(4321), "system.posix_acl_default": acl(1234),
    "security.capability": struct.pack("<5I", 0x02000001, 1 << 14, 0, 0, 0),  # cap_ipc_lock+ep
}
for name in sys.argv[2:]:
    os.setxattr(sys.argv[1], name, values[name])
for folder, _, names in sorted(os.walk(sys.argv[1])):
    for path in [folder] + [os.path.join(folder, name) for name in sorted(names)]:
        info, attributes = os.stat(path), [(name, os.getxattr(path, name)) for name in sorted(os.listxattr(path))]
        print(os.path.relpath(path, sys.argv[1]), oct(info.st_mode), info.st_uid, info.st_gid, attributes)
`

func sandboxWithLibrary(t *testing.T) *sandbox {
	t.Helper()
	s := newSandbox(t, "DEV_TOOLS")
	s.write("attributes.py", attributesScript)
	s.run(sharedFirst + "-o was.so" + gencodes("75") + gencodes("90"))
	return s
}

func TestEditsKeepAttributes(t *testing.T) {
	t.Parallel()
	s := sandboxWithLibrary(t)
	s.run(`mkdir -p tree/sub outputs
		cp was.so tree/plain.so; cp was.so tree/sub/marked.so; echo text >tree/sub/notes`)
	if os.Getuid() == 0 {
		s.run("chown -R 12:34 tree/sub; python attributes.py tree/sub/marked.so security.capability")
	}
	// A new file in either folder would be handed an ACL.
	s.run(`for file in tree/sub/*; do python attributes.py $file user.origin system.posix_acl_access; done
		for folder in tree outputs; do python attributes.py $folder user.origin system.posix_acl_default; done
		chmod 6550 tree/sub/marked.so`)
	want := s.run("python attributes.py tree")

	s.run(`archc slim --target h100 tree -o outputs/copy; archc slim --target h100 --in-place tree
		for file in plain.so sub/marked.so; do
			test $(stat -c %s tree/$file) != $(stat -c %s was.so)
			cmp {tree,outputs/copy}/$file
		done`)
	for _, folder := range []string{"tree", "outputs/copy"} {
		if got := s.run("python attributes.py " + folder); got != want {
			t.Errorf("%s has\n%sand had\n%s", folder, got, want)
		}
	}
}

func TestEditsThatWouldLoseAttributes(t *testing.T) {
	t.Parallel()
	if os.Getuid() != 0 {
		t.Skip("only root can make files with what another user may not set")
	}
	s := sandboxWithLibrary(t)
	must(0, os.Chmod(filepath.Dir(s.dir), 0o755))
	s.run(`mkdir tree; for name in own capable roots setuid; do cp was.so tree/$name; done
		chown 12:12 tree/{own,capable}; chmod 4755 tree/setuid; chmod 777 . tree .tmp
		python attributes.py tree/capable security.capability`)
	const slim = "setpriv --reuid 12 --regid 12 --clear-groups archc slim --target h100 tree "
	said := s.run(slim+"-o copy") + s.run(slim+"--in-place")
	for _, want := range []string{
		"capable lacks the attribute security.capability", "setuid lacks its setuid bit",
		"capable would lose the attribute security.capability", "roots would lose its owner",
	} {
		if !strings.Contains(said, want) {
			t.Errorf("%q is not in\n%s", want, said)
		}
	}
	s.run(`for name in capable roots setuid; do cmp was.so tree/$name; cmp tree/own copy/$name; done
		test -u tree/setuid -a ! -u copy/setuid -a $(ls -A tree | wc -l) = 4`)
}
