//go:build cluster

package e2e

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// cluster is a real Slurm on loopback, with two nodes of two cores. Node n2 has a folder of its own in the place of
// the sandbox's folder `private`.
type cluster struct {
	*sandbox
	nodes map[string]*exec.Cmd
}

// in returns the cluster for a subtest.
func (c cluster) in(t *testing.T) cluster { return cluster{sandbox: c.sandbox.in(t), nodes: c.nodes} }

const slurmConf = `ClusterName=archc
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=%[2]d
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket=%[1]s/munge.socket
StateSaveLocation=%[1]s/state
SlurmdSpoolDir=%[1]s/spool.%%n
SlurmctldPidFile=%[1]s/slurmctld.pid
SlurmdPidFile=%[1]s/%%n.pid
SlurmdParameters=config_overrides
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
%[5]s
MailProg=/bin/true
SlurmdTimeout=10
ReturnToService=2
NodeName=n1 NodeHostname=localhost NodeAddr=127.0.0.1 Port=%[3]d %[6]s RealMemory=8000
NodeName=n2 NodeHostname=localhost NodeAddr=127.0.0.1 Port=%[4]d %[6]s RealMemory=8000
PartitionName=all Nodes=n1,n2 Default=YES State=UP
`

// site is what differs between clusters: more lines of slurm.conf, and the description of each node.
type site struct{ settings, node string }

var plainSite = site{settings: "SelectTypeParameters=CR_CPU_Memory\nDefMemPerCPU=4000", node: "CPUs=2"}

func freePort() int {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer func() { _ = listener.Close() }()
	return listener.Addr().(*net.TCPAddr).Port
}

// writeConfiguration makes a folder for the site's files and sockets, and returns it.
func (s site) writeConfiguration(t *testing.T) string {
	home := must(os.MkdirTemp("/tmp", "slurm-")) // short, for the sockets in it
	t.Cleanup(func() { _ = os.RemoveAll(home) })
	must(0, os.Chmod(home, 0o755))
	conf := fmt.Appendf(nil, slurmConf, home, freePort(), freePort(), freePort(), s.settings, s.node)
	must(0, os.WriteFile(home+"/slurm.conf", conf, 0o644))
	if strings.Contains(s.node, "Gres=gpu:2") { // Slurm wants a device file for each, and never opens it
		must(0, os.WriteFile(home+"/gres.conf", []byte("Name=gpu File=/dev/null\nName=gpu File=/dev/zero\n"), 0o644))
	}
	return home
}

func startCluster(t *testing.T, s site) cluster {
	if os.Getuid() != 0 {
		t.Fatal("slurmd needs root; run this in a container, or through sudo")
	}
	c := cluster{sandbox: newSandbox(t, "DEV_TOOLS"), nodes: map[string]*exec.Cmd{}}
	home := s.writeConfiguration(t)
	c.setenv("PATH="+c.run(`printf %s "$PATH:/usr/sbin"`), "SLURM_CONF="+home+"/slurm.conf", "S="+home)
	if c.try("type slurmctld slurmd srun munged").status != 0 { // conda-forge's Slurm cannot start
		t.Fatal("Slurm is not installed; on Debian, run: apt-get install slurmctld slurmd slurm-client munge")
	}

	c.run("mkdir private $S/state; mungekey --create --keyfile $S/munge.key")
	c.daemon("munged", `munged --foreground --force --key-file $S/munge.key --socket $S/munge.socket \
		--pid-file $S/munge.pid --seed-file $S/munge.seed`)
	c.waitFor("munged", func() bool { return c.try("munge --socket $S/munge.socket --no-input").status == 0 })
	c.daemon("slurmctld", "slurmctld -D")
	const withOwnFolder = `unshare --mount sh -c 'mount -t tmpfs none "$0" && exec slurmd -D -N n2' `
	c.nodes["n1"] = c.daemon("n1", "slurmd -D -N n1")
	c.nodes["n2"] = c.daemon("n2", withOwnFolder+c.path("private"))
	c.waitFor("two idle nodes", func() bool { return c.try("sinfo -h -t idle -o %D").stdout == "2\n" })
	return c
}

// daemon starts a program that ends with the test.
func (c cluster) daemon(name, line string) *exec.Cmd {
	cmd := c.start("cd $S; exec " + line + " >" + name + ".log 2>&1")
	c.t.Cleanup(func() {
		killTree(cmd.Process.Pid)
		_ = cmd.Wait()
		if c.t.Failed() {
			c.t.Logf("%s:\n%s", name, c.try("tail -n 15 $S/"+name+".log").stdout)
		}
	})
	return cmd
}

// killNode does what a loss of power would: the node's daemon ends, and every step on it.
func (c cluster) killNode(name string) {
	killTree(c.nodes[name].Process.Pid)
	for _, pid := range c.stepDaemons(name) {
		killTree(pid)
	}
}

// stepDaemons returns the slurmstepd of each step that has a program running on a node.
func (c cluster) stepDaemons(node string) []int {
	var daemons []int
	for _, pid := range c.processes() {
		isOnNode := slices.Contains(strings.Split(procFile(pid, "environ"), "\x00"), "SLURMD_NODENAME="+node)
		if parent := parentOf(pid); isOnNode && procFile(parent, "comm") == "slurmstepd\n" {
			daemons = append(daemons, parent)
		}
	}
	return daemons
}

func parentOf(pid int) (parent int) {
	_, rest, _ := strings.Cut(procFile(pid, "status"), "PPid:")
	_, _ = fmt.Sscan(rest, &parent)
	return parent
}

func killTree(pid int) {
	_ = syscall.Kill(pid, syscall.SIGSTOP)
	for _, entry := range must(os.ReadDir("/proc")) {
		var other int
		if _, err := fmt.Sscan(entry.Name(), &other); err == nil && parentOf(other) == pid {
			killTree(other)
		}
	}
	_ = syscall.Kill(pid, syscall.SIGKILL)
}
