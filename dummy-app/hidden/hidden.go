// Package hidden embeds the tests by which `fixpoint eval` grades a repair of the shop. No model sees them.
package hidden

import (
	"embed"
	"strings"
)

//go:embed *.diff
var files embed.FS

// Tests returns the patch that adds a scenario's tests, and the names of those that its fix turns green.
func Tests(scenario string) (patch string, failToPass []string, err error) {
	data, err := files.ReadFile(scenario + ".diff")
	for line := range strings.Lines(string(data)) {
		if name, ok := strings.CutPrefix(line, "FAIL_TO_PASS "); ok {
			failToPass = append(failToPass, strings.TrimSpace(name))
		}
	}
	return string(data), failToPass, err
}
