package testrig

import (
	"bytes"
	"fmt"
	"os/exec"
	"testing"
)

// Programs requires the named programs on the host's PATH.
func Programs(t testing.TB, names ...string) {
	t.Helper()
	for _, name := range names {
		if _, err := exec.LookPath(name); err != nil {
			missing(t, name+" is not on PATH")
		}
	}
}

// Bubblewrap requires a bwrap that can make namespaces here, which it cannot
// in a default container or where user namespaces are turned off.
func Bubblewrap(t testing.TB) {
	t.Helper()
	Programs(t, "bwrap")
	out, err := exec.Command("bwrap", "--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "true").CombinedOutput()
	if err != nil {
		missing(t, fmt.Sprintf("bwrap does not work here: %v: %s", err, bytes.TrimSpace(out)))
	}
}
