//go:build bare

package e2e

import (
	"regexp"
	"strconv"
	"strings"
	"testing"

	"archc/internal/text"
)

// inRoot runs a line in the Debian, which sees the environment with PyTorch, but for its programs. It returns all that
// the line prints.
func (s *sandbox) inRoot(line string) string {
	s.t.Helper()
	const enter = `mount -t proc proc root/proc; mount --rbind /dev root/dev
		mount --bind -o ro $DEV_TORCH root/torch; mount -t tmpfs none root/torch/bin
		exec chroot root env -i HOME=/root PATH=/venv/bin:/usr/bin:/usr/sbin "$@" 2>&1`
	command := append(networkSettings(), "bash", "-euc", line)
	return s.run("PATH=$PATH:/usr/sbin unshare -m bash -euc " + text.Quote(enter) + " - " + text.Command(command...))
}

var downloaded = regexp.MustCompile(`([\d.]+) MB downloaded in .*\narchc: (?:fetching|using)`)

// checkDownload adds up the packages that a run says it has fetched. The channel's index is some 10 MB more each time.
func checkDownload(t *testing.T, printed string, most float64) {
	t.Helper()
	const index = 10
	total := 0.0
	for _, size := range submatches(downloaded, printed) {
		total += must(strconv.ParseFloat(size, 64)) + index
	}
	if t.Logf("%.0f MB", total); total == 0 || total > most || !strings.Contains(printed, "\nok: 1 file") {
		t.Error(printed)
	}
}

// raisesInTheOp hands a tensor on the CPU to the op for the GPU, whose own check then throws.
const raisesInTheOp = `import torch, visionops
cuda = torch._C.DispatchKeySet(torch._C.DispatchKey.CUDA)
try:
    torch.ops.visionops.nms.default.redispatch(cuda, torch.ones(3), 0.5)
except RuntimeError as error:
    print("raised:", error)`

// TestBare uses the release's wheel on a Debian that has Python and make, and no compiler, CUDA or conda.
func TestBare(t *testing.T) {
	s := newSandbox(t, "DEV_TOOLS")
	s.dist()
	s.run(`PATH=$PATH:/usr/sbin debootstrap --variant=minbase trixie root >log
		cp /etc/resolv.conf /etc/hosts root/etc; mkdir root/torch root/program
		cp -r dist $TESTDATA/visionops $TESTDATA/as-wheels.sh root
		cp $TESTDATA/sources/{k.cu,main.cpp} root/program`)
	const install = "apt-get install -y -qq --no-install-recommends "
	s.inRoot(install + "python3-venv python3-dev make ninja-build ca-certificates; python3 -m venv /venv")
	s.run("cp /etc/ssl/certs/ca-certificates.crt root/etc/ssl/certs")
	s.write("root/program/Makefile", "app: main.o\n\tnvcc main.o k.cu -o app\n")
	s.inRoot("for name in cc as ld nvcc conda; do ! command -v $name || exit; done")
	s.inRoot("pip install --no-index -f /dist archc")

	const build = "cd /program; archc run --target t4 -- make -B; ./app"
	checkDownload(t, s.inRoot(build), 300)

	s.inRoot("/as-wheels.sh /torch /venv; rm -r ~/.local ~/.cache")
	checkDownload(t, s.inRoot("cd /visionops; archc run --target t4 -- pip install ."), 300)
	s.inRoot("rm -r ~/.local")
	if got := s.inRoot("python -c " + text.Quote(raisesInTheOp)); !strings.Contains(got, "raised: boxes") {
		t.Error(got)
	}

	// This Debian's own GCC will do for CUDA 13, which sm_88 needs. CUDA 12 cannot read its C library's headers.
	s.inRoot(install + "g++")
	checkDownload(t, s.inRoot(strings.Replace(build, "t4", "sm_88", 1)), 100)
}
