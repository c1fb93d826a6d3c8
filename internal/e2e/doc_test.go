// Package e2e tests archc as a user meets it: the real program, with the real nvcc, CMake, pip and other tools.
//
// # Kinds of test
//
//   - A golden file, in testdata/golden, holds commands and all that they print. See TestGolden.
//   - A script, in testdata/scripts, is one story of commands and what to expect of each. See runScripts.
//   - A row of testdata/lines.txt is an nvcc line that runs with and without the shim. See testLines.
//   - The other tests are in Go, and run lines of shell in a sandbox.
//
// # Tiers
//
// `./dev test` runs the short tier, which is the list in tiers_test.go. `./dev test-all` runs the long tier, which
// is every other test, so a new test starts there. CI runs both. Without the flag -tier, -run picks from both.
//
// Tests that CI cannot afford have a build tag, and recipes of their own in the justfile: toolkits (the shim on every
// toolkit), cluster (a real Slurm) and published (large packages and drivers).
//
// # Tools
//
// The tools are in environments that ./dev installs, each named by a variable. Every sandbox has DEV_TOOLS and
// DEV_BUILD on its PATH. It gets another, such as $DEV_RUST, when a line, a file or a script first mentions the
// variable, and ./dev installs the environment then. The short tier may use only the first two.
package e2e
