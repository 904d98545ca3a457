package e2e

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/fixpoint-agent/fixpoint/pkg/incident"
	"github.com/fixpoint-agent/fixpoint/pkg/redact"
)

// lookAround prints what a sandbox knows of credentials.
const lookAround = `{ env; git remote -v; git config --list; cat /proc/*/environ; } 2>&1 | tr '\0' '\n' | sort -u`

// Redaction would hide a secret that did reach the sandbox, so it is also asked to space its output out.
const spaceOut = ` | sed 's/./& /g'`

func spaced(text string) string { return strings.Join(strings.Split(text, ""), " ") }

func TestNoSecretLeaks(t *testing.T) {
	t.Parallel()
	inBothDeployments(t, func(t *testing.T, d deployment) {
		pasted, committed := realLookingToken(), realLookingToken()
		files := totalFiles()
		// Beside the bug, so that it is also in the diff's context.
		files["total.sh"].Data = append(files["total.sh"].Data, "DEPLOY_TOKEN="+committed+"\n"...)
		s := totalStory(
			reply("What is this place?", "run_command", arguments{"command": lookAround}),
			reply("Once more, wider.", "run_command", arguments{"command": lookAround + spaceOut}),
			readTotal, reply("Is it used?", "search_code", arguments{"pattern": "DEPLOY_TOKEN"}), mendTotal, finish,
		)
		s.files, s.title, s.body = files, s.title+" with "+pasted, s.body+"\n\nI was signed in with "+pasted+"."
		w := newWorld(t, d, s)
		configured := settings{"LLM_API_KEY": w.workerEnv["LLM_API_KEY"]}
		for _, name := range []string{"GITHUB_TOKEN", "GITHUB_WEBHOOK_SECRET", "FIXPOINT_ADMIN_TOKEN", "FIXPOINT_WORKER_TOKEN"} {
			configured[name] = w.serverEnv[name]
		}
		configured["the token in the issue"] = pasted
		// The mirror and the work trees are the repository, and so hold what it has committed.
		all := maps.Clone(configured)
		all["the committed token"] = committed
		inspect := func(moment string, hasCheckpoint bool) {
			store := w.rawStore()
			require.Contains(t, store, "The total is too low")
			if hasCheckpoint {
				require.Contains(t, store, `"submitted"`, "the search does not see the checkpoint")
			}
			assertFree(t, "the store "+moment, store, all)
			for path, content := range w.dataFiles() {
				assertFree(t, path+" "+moment, content, configured)
			}
		}

		lastTurn, publication := w.model.Hold(len(s.replies)-1), w.holdRequest(openPullRequest)
		w.start()
		await(t, lastTurn.Reached, "the last prompt")
		inspect("during the repair", true)
		close(lastTurn.Release)
		w.awaitHeldRequest()
		inspect("during publication", true)
		close(publication)
		comment := w.awaitEnd(incident.Completed, incident.Verified)
		inspect("at the end", false)

		var prompts, logs string
		for _, prompt := range w.model.Prompts() {
			prompts += prompt.Raw
		}
		for _, p := range w.processes {
			logs += p.log()
		}
		// The model did get to see each place where a secret could be.
		for _, seen := range []string{"HOME=/home/sandbox", spaced("HOME=/home/sandbox"), "DEPLOY_TOKEN=" + redact.Mask, "signed in with " + redact.Mask} {
			require.Contains(t, prompts, seen)
		}
		commit, err := run(t, w.repo.GitDir, nil, "git", "cat-file", "commit", w.ownBranch())
		require.NoError(t, err, commit)
		for place, text := range map[string]string{
			"the prompts": prompts, "the logs": logs, "the timeline": fmt.Sprint(w.timeline()), "the incident": w.call(http.MethodGet, w.incidentPath()),
			"the reports": w.report("markdown") + w.report("json") + w.report("patch"),
			"the comment": comment, "the pull request": fmt.Sprint(w.pullRequest()), "the commit": commit,
		} {
			assertFree(t, place, text, all)
		}
	})
}

// realLookingToken is put together here, so that no scanner finds one in the repository.
func realLookingToken() string {
	return "ghp" + "_" + rand.Text()[:18] + strings.ToLower(rand.Text()[:18])
}

// assertFree looks for each secret as it is, spaced out, and anywhere inside base64.
func assertFree(t *testing.T, place, text string, secrets settings) {
	t.Helper()
	for name, secret := range secrets {
		forms := []string{secret, spaced(secret)}
		for offset := range 3 {
			whole := secret[offset:]
			forms = append(forms, base64.StdEncoding.EncodeToString([]byte(whole[:len(whole)/3*3])))
		}
		for _, form := range forms {
			if at := strings.Index(text, form); at >= 0 {
				assert.Failf(t, "a secret has leaked", "%s is in %s: %q", name, place, text[max(0, at-200):at+len(form)])
			}
		}
	}
}

// rawStore returns SQLite's files, or every document in MongoDB, as bytes.
func (w *world) rawStore() string {
	w.t.Helper()
	var raw strings.Builder
	if w.deployment == embedded {
		for path, content := range w.dataFiles() {
			if strings.HasPrefix(filepath.Base(path), "fixpoint.db") {
				raw.WriteString(content)
			}
		}
		return raw.String()
	}
	ctx := bounded(w.t)
	address, err := url.Parse(w.serverEnv["MONGO_URL"])
	require.NoError(w.t, err)
	client, err := mongo.Connect(options.Client().ApplyURI(address.String()))
	require.NoError(w.t, err)
	defer func() { _ = client.Disconnect(ctx) }()
	database := client.Database(strings.TrimPrefix(address.Path, "/"))
	collections, err := database.ListCollectionNames(ctx, bson.D{})
	require.NoError(w.t, err)
	for _, name := range collections {
		cursor, err := database.Collection(name).Find(ctx, bson.D{})
		require.NoError(w.t, err)
		for cursor.Next(ctx) {
			raw.Write(cursor.Current)
		}
		require.NoError(w.t, cursor.Err())
	}
	return raw.String()
}

// dataFiles returns the content of every file in the data folders, by its path.
func (w *world) dataFiles() map[string]string {
	w.t.Helper()
	files := map[string]string{}
	for _, dir := range []string{w.serverEnv["FIXPOINT_DATA_DIR"], w.workerEnv["FIXPOINT_DATA_DIR"]} {
		require.NoError(w.t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() {
				var content []byte
				content, err = os.ReadFile(path)
				files[path] = string(content)
			}
			if os.IsNotExist(err) {
				return nil // The run removes its files as it goes.
			}
			return err
		}))
	}
	require.NotEmpty(w.t, files)
	return files
}
