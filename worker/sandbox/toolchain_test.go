package sandbox_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fixpoint-agent/fixpoint/internal/testrig"
	"github.com/fixpoint-agent/fixpoint/worker/sandbox"
)

const (
	saysWhereItIs = "#!/bin/sh\necho \"$(readlink -f \"$0\")\"\n"
	nodeFolder    = ".manager/versions/v20"
)

// homeWithTools is a private home whose PATH has a version manager's node and a make of its own.
func homeWithTools(t *testing.T) string {
	home := t.TempDir()
	require.NoError(t, os.Chmod(home, 0o700))
	write(t, home, map[string]string{
		".ssh/key":                "secret",
		".manager/settings":       "secret",
		".manager/shims/node":     "#!/bin/sh\nexec ~/" + nodeFolder + "/bin/node \"$@\"\n",
		nodeFolder + "/bin/node":  saysWhereItIs,
		nodeFolder + "/etc/npmrc": "secret",
		nodeFolder + "/lib/node_modules/npm/bin/npm-cli.js": saysWhereItIs,
		nodeFolder + "/lib/data/store.db":                   "secret",
		nodeFolder + "/lib/work/.env":                       "secret",
		"bin/make":                                          saysWhereItIs,
		"bin/deploy":                                        "secret",
	})
	require.NoError(t, os.Symlink("../lib/node_modules/npm/bin/npm-cli.js", filepath.Join(home, nodeFolder, "bin/npm")))
	t.Setenv("HOME", home)
	bwrap, err := exec.LookPath("bwrap")
	require.NoError(t, err)
	t.Setenv("PATH", strings.Join([]string{home + "/.manager/shims", home + "/bin", "/usr/bin", "/bin", filepath.Dir(bwrap)}, ":"))
	return home
}

func TestBubblewrapShowsToolchainsAndNothingAroundThem(t *testing.T) {
	r := bubblewrapRig(t)
	home := homeWithTools(t)
	node := filepath.Join(home, nodeFolder)
	t.Chdir(node + "/lib/work")
	r.options.DataDir = node + "/lib/data"
	b := r.start(t, sandbox.Spec{})

	assert.Equal(t, fmt.Sprintf("%s/bin/node\n%[1]s/lib/node_modules/npm/bin/npm-cli.js\n%s/bin/make\n", node, home),
		b.output(t, "node; npm; make"))
	assert.Empty(t, b.run(t, "grep -rl secret "+home).Output)
	assert.Contains(t, b.run(t, "touch "+node+"/bin/new").Output, "Read-only")
	assert.NotRegexp(t, `(?m)^(shadow|ssh|resolv.conf|npmrc|pip.conf|gitconfig)$`, b.output(t, "ls /etc"))
}

func TestBubblewrapsToolchainChangesWithItsPrograms(t *testing.T) {
	r := bubblewrapRig(t)
	home := homeWithTools(t)
	toolchain := func() string {
		driver := r.open(t)
		has, err := driver.HasImage(t.Context(), "any")
		require.NoError(t, err)
		require.True(t, has)
		toolchain, err := driver.Toolchain(t.Context(), "any")
		require.NoError(t, err)
		return toolchain
	}
	before := toolchain()
	assert.Equal(t, before, toolchain())
	write(t, home, map[string]string{nodeFolder + "/bin/node": saysWhereItIs + "# upgraded\n"})
	assert.NotEqual(t, before, toolchain())
}

func TestBubblewrapUsesTheActiveVirtualEnvironment(t *testing.T) {
	r := bubblewrapRig(t)
	testrig.Programs(t, "python3")
	venv := filepath.Join(t.TempDir(), "venv")
	printed, err := exec.Command("python3", "-m", "venv", "--without-pip", venv).CombinedOutput()
	require.NoError(t, err, "%s", printed)
	t.Setenv("PATH", venv+"/bin:"+os.Getenv("PATH"))

	assert.Equal(t, venv+"\n", r.start(t, sandbox.Spec{}).output(t, `python3 -c 'import sys; print(sys.prefix)'`))
}
