package project_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fixpoint-agent/fixpoint/worker/project"
)

func TestOnlyWhatAnInstallerReadsChangesDependencies(t *testing.T) {
	const manifest = "[project]\ndescription = 'a'\ndependencies = ['rich']\n[tool.uv.sources]\nrich = {path = 'b'}\n[tool.shop]\npage_size = 0\n"
	for old, changes := range map[string]bool{"'a'": false, "0": false, "'rich'": true, "'b'": true, "[project]": true} {
		assert.Equal(t, changes, project.ChangesDependencies("app/pyproject.toml", manifest, strings.Replace(manifest, old, "'c'", 1)), old)
	}
}

func TestExpectedOutputBelongsToTheTests(t *testing.T) {
	for name, isTest := range map[string]bool{"src/a.snap": true, "pkg/out.golden": true, "src/__fixtures__/a.json": true, "src/golden.go": false} {
		assert.Equal(t, isTest, project.IsTest(name), name)
	}
}
