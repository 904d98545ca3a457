package eval

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	dummyapp "github.com/fixpoint-agent/fixpoint/dummy-app"
	"github.com/fixpoint-agent/fixpoint/dummy-app/hidden"
	"github.com/fixpoint-agent/fixpoint/pkg/text"
	"github.com/fixpoint-agent/fixpoint/worker/llm"
)

const maxFileMegabytes = 1024

// Instance is one task in SWE-bench's format. The reference patch and the hints are never read.
type Instance struct {
	ID string `json:"instance_id"`
	// Repo is owner/name on GitHub, an address, or a folder.
	Repo       string `json:"repo"`
	BaseCommit string `json:"base_commit"`
	Problem    string `json:"problem_statement"`
	Image      string `json:"image"`
	// Config stands in for the repository's .fixpoint.yml.
	Config map[string]any `json:"fixpoint_yml"`

	TestPatch  string `json:"test_patch"`
	FailToPass names  `json:"FAIL_TO_PASS"`
	// PassToPass, if absent, is every test that passes before the repair.
	PassToPass names `json:"PASS_TO_PASS"`

	// Script, if set, is played in place of the model.
	Script llm.Script `json:"-"`
	// files, if set, are the repository.
	files fs.FS
}

// names is a list, which the published data sets hold as JSON inside a string.
type names []string

func (n *names) UnmarshalJSON(data []byte) error {
	var quoted string
	if json.Unmarshal(data, &quoted) == nil {
		data = []byte(cmp.Or(quoted, "null"))
	}
	return json.Unmarshal(data, (*[]string)(n))
}

var (
	// An id is also a folder's name.
	validID    = regexp.MustCompile(`^\w[\w.+-]{0,199}$`)
	githubName = regexp.MustCompile(`^[\w-]+/[\w.-]+$`)
	fullCommit = regexp.MustCompile(`^[0-9a-f]{40}$`)
)

// Load reads a file of instances: JSON Lines, or one JSON list. Folders are relative to the file.
func Load(file string) ([]Instance, error) {
	content, err := text.ReadFile(file, maxFileMegabytes)
	if err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(strings.NewReader(content))
	if strings.HasPrefix(strings.TrimSpace(content), "[") {
		_, _ = decoder.Token() // It is the bracket.
	}
	var instances []Instance
	seen := map[string]bool{}
	for decoder.More() {
		var instance Instance
		if err = decoder.Decode(&instance); err == nil {
			err = instance.check(filepath.Dir(file))
		}
		if err == nil && seen[instance.ID] {
			err = fmt.Errorf("the instance_id %s comes twice", instance.ID)
		}
		if err != nil {
			return nil, fmt.Errorf("%s, instance %d: %w", file, len(instances)+1, err)
		}
		instances, seen[instance.ID] = append(instances, instance), true
	}
	if len(instances) == 0 {
		return nil, fmt.Errorf("%s holds no instance", file)
	}
	return instances, nil
}

// check also makes the name of a local folder absolute.
func (in *Instance) check(dir string) (err error) {
	folder := in.Repo
	if !filepath.IsAbs(folder) {
		folder = filepath.Join(dir, folder)
	}
	switch info, missing := os.Stat(folder); {
	case !validID.MatchString(in.ID):
		return errors.New("instance_id must be made of letters, digits and _.+-")
	case in.Repo == "" || strings.TrimSpace(in.Problem) == "":
		return errors.New("repo and problem_statement are required")
	case missing == nil && info.IsDir():
		in.Repo, err = filepath.Abs(folder)
		return err
	case !githubName.MatchString(in.Repo) && !strings.HasPrefix(in.Repo, "https://") && !strings.HasPrefix(in.Repo, "http://"):
		return errors.New("repo is neither a folder, owner/name nor an http or https address")
	case strings.Contains(in.Repo, "@"):
		return errors.New("repo must hold no password")
	case !fullCommit.MatchString(in.BaseCommit):
		return errors.New("base_commit must be a whole commit id, as repo is not a local folder")
	}
	return nil
}

// DummyApp returns the sample shop's incidents. If scripted, they play their saved replies.
func DummyApp(scripted bool) (instances []Instance, err error) {
	scenarios, err := dummyapp.Scenarios()
	if err != nil {
		return nil, err
	}
	for _, scenario := range scenarios {
		instance := Instance{ID: scenario.ID, Repo: "dummy-app", Problem: scenario.Title + "\n" + scenario.Body, files: dummyapp.Shop()}
		if instance.TestPatch, instance.FailToPass, err = hidden.Tests(scenario.ID); err == nil && scripted {
			instance.Script, err = llm.ParseScript(string(scenario.Replies))
		}
		if err != nil {
			return nil, err
		}
		instances = append(instances, instance)
	}
	return instances, nil
}

// Choose returns the instances with the given ids, or with none given, all.
func Choose(instances []Instance, ids []string) ([]Instance, error) {
	for _, id := range ids {
		if !slices.ContainsFunc(instances, func(in Instance) bool { return in.ID == id }) {
			return nil, fmt.Errorf("--only: there is no instance %s", id)
		}
	}
	return slices.DeleteFunc(slices.Clone(instances), func(in Instance) bool { return len(ids) > 0 && !slices.Contains(ids, in.ID) }), nil
}
