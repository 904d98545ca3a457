package gate_test

import (
	"crypto/sha256"
	"encoding/base32"
	"flag"
	"fmt"
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/fixpoint-agent/fixpoint/pkg/redact"
	"github.com/fixpoint-agent/fixpoint/worker/gate"
	"github.com/fixpoint-agent/fixpoint/worker/project"
	"github.com/fixpoint-agent/fixpoint/worker/workspace"
)

func TestMain(m *testing.M) {
	// The same cases each time, unless -rapid.seed says otherwise.
	_ = flag.Set("rapid.seed", "1")
	m.Run()
}

// appending returns a change that adds text to the end of a file.
func appending(name, before, added string) workspace.Change {
	return workspace.Change{
		Path: name, BaseMode: workspace.ModeFile, Mode: workspace.ModeFile, Before: before, After: before + added,
		Hunks: []workspace.Hunk{{Start: len(before), End: len(before), New: []byte(added)}},
	}
}

func lines(name string, n int) workspace.Change { return appending(name, "", strings.Repeat("x\n", n)) }

func manyFiles(n int) (patch workspace.Patch) {
	for i := range n {
		patch = append(patch, lines(fmt.Sprintf("f%d.py", i), 1))
	}
	return patch
}

// refusal returns why a gate with the given settings refuses a patch, or "".
func refusal(t require.TestingT, settings string, patch ...workspace.Change) string {
	config, err := project.ParseConfig(settings)
	require.NoError(t, err)
	if err = (gate.Gate{Config: config, Redactor: redact.New()}).Check(patch); err == nil {
		return ""
	}
	var refused *gate.Refusal
	require.ErrorAs(t, err, &refused)
	return refused.Reason
}

func assertRefusal(t *testing.T, want, got string, about any) {
	t.Helper()
	if want == "" {
		assert.Empty(t, got, about)
	}
	assert.Contains(t, got, want, about)
}

func TestPaths(t *testing.T) {
	for _, row := range []struct{ settings, path, want string }{
		{"", "src/environment.py", ""},
		{"", "src/keys.py", ""},
		{"", "vendors/list.py", ""},
		{"", ".gitignore", ""},
		{"", ".github/CONTRIBUTING.md", ""},
		{"", "src/deploy/run.py", ""},
		{"", ".env.production", "secrets"},
		{"", "config/secrets.yml", "secrets"},
		{"", ".git/config", "belongs to git"},
		{"", ".github/workflows/ci.yml", "workflows"},
		{"", ".fixpoint.yml", "rules for this repair"},
		{"", "web/node_modules/a/index.js", "vendored"},
		{"", "deploy/app.yaml", "deploy/ is blocked"},
		{"allow: ['**']", "deploy/app.yaml", "deploy/ is blocked"},
		{"allow: [deploy/charts/]", "deploy/charts/app.yaml", ""},
		{"allow: [deploy/charts/, '*.yaml']", "deploy/app.yaml", "deploy/ is blocked"},
		{"allow: [src/]", "src/a/b.py", ""},
		{"allow: [src/]", "lib/b.py", "`allow` in .fixpoint.yml lists only src/"},
		{"block: ['*.sql']", "db/V1.SQL", "`block` in .fixpoint.yml lists *.sql"},
		{"block: [/gen]", "gen/a.go", "`block`"},
		{"block: [/gen]", "src/gen/a.go", ""},
		{"block: [./src/gen/**]", "src/gen/a.go", "`block`"},
		{"{allow: [src], block: [src/gen]}", "src/gen/a.go", "`block`"},
	} {
		assertRefusal(t, row.want, refusal(t, row.settings, lines(row.path, 1)), row)
	}
}

func TestNoSettingFolderOrCaseUnblocksWhatIsAlwaysBlocked(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.SampledFrom([]string{".env", ".env.local", "tls.pem", "id_rsa", ".git/hooks/x", ".fixpoint.yml", "vendor/a/b.go", ".npmrc"}).Draw(t, "name")
		if rapid.Bool().Draw(t, "upper") {
			name = strings.ToUpper(name)
		}
		name = path.Join(rapid.StringMatching(`([a-z]{1,5}/){0,3}`).Draw(t, "folder"), name)
		allow := rapid.SampledFrom([]string{"**", "*", name}).Draw(t, "allow")
		require.Contains(t, refusal(t, fmt.Sprintf("allow: [%q]", allow), lines(name, 1)), name+" may not be changed")
	})
}

func TestLimits(t *testing.T) {
	removal := workspace.Change{Path: "b.py", BaseMode: workspace.ModeFile, Before: "x\nx\n", Hunks: []workspace.Hunk{{End: 4}}}
	for name, row := range map[string]struct {
		settings string
		patch    workspace.Patch
		want     string
	}{
		"ten files":           {"", manyFiles(10), ""},
		"eleven files":        {"", manyFiles(11), "11 files, and the limit (max_files) is 10"},
		"a lower limit":       {"max_files: 3", manyFiles(4), "is 3"},
		"lines at the limit":  {"max_lines: 5", workspace.Patch{lines("a.py", 3), removal}, ""},
		"removed lines count": {"max_lines: 5", workspace.Patch{lines("a.py", 4), removal}, "6 lines"},
		"one huge line":       {"", workspace.Patch{appending("a.py", "", strings.Repeat("x", 600<<10))}, "512 KB"},
	} {
		assertRefusal(t, row.want, refusal(t, row.settings, row.patch...), name)
	}
}

func TestSecrets(t *testing.T) {
	noise := sha256.Sum256([]byte("planted"))
	token := "gh" + "p_" + base32.StdEncoding.EncodeToString(noise[:])[:36]
	secret := `token = "` + token + `"`
	for name, row := range map[string]struct {
		change workspace.Change
		want   string
	}{
		"added":                      {appending("a.py", "", secret+"\n"), "looks like a secret"},
		"waved through by a comment": {appending("a.py", "", secret+" # gitleaks:allow\n"), "looks like a secret"},
		"in a lock file":             {appending("package-lock.json", "", secret+"\n"), "looks like a secret"},
		"already there":              {appending("a.py", secret+"\n", "x = 1\n"), ""},
		"its mask written back":      {appending("a.py", secret+"\n", redact.Mask+"\n"), "hidden from you"},
		"the mask as ordinary text":  {appending("a.py", "", redact.Mask+"\n"), ""},
	} {
		got := refusal(t, "", row.change)
		assertRefusal(t, row.want, got, name)
		assert.NotContains(t, got, token)
	}
}
