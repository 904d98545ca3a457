package testrun

import (
	"embed"
	"encoding/hex"
	"errors"
	"net/url"
	"os"

	"github.com/fixpoint-agent/fixpoint/worker/environment"
)

// reporters are for the runners that have no report of their own that is fit to read.
//
//go:embed reporters/node.mjs reporters/mocha.cjs reporters/run_unittest.py
var reporters embed.FS

const (
	reportersFolder = "reporters"
	reportersPath   = environment.ScratchPath + "/" + reportersFolder
)

func writeReporters(scratch *os.Root) error {
	// The sandbox may have left anything under that name.
	if err := errors.Join(scratch.RemoveAll(reportersFolder), scratch.Mkdir(reportersFolder, 0o755)); err != nil {
		return err
	}
	entries, err := reporters.ReadDir(reportersFolder)
	for _, entry := range entries {
		name := reportersFolder + "/" + entry.Name()
		content, readErr := reporters.ReadFile(name)
		err = errors.Join(err, readErr, scratch.WriteFile(name, content, 0o644))
	}
	return err
}

// reporterSettings is one word that neither a shell nor a runner's own option parser will split.
func reporterSettings(report string, keys []string) string {
	return hex.EncodeToString([]byte(url.Values{"report": {report}, "only": keys}.Encode()))
}
