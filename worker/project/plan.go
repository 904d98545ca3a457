package project

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/fixpoint-agent/fixpoint/pkg/text"
)

// Files is the base of a run.
type Files interface {
	Paths() []string
	ReadFile(ctx context.Context, path string) (string, error)
}

// Plan is how one repository is set up, tested and guarded.
type Plan struct {
	Config
	// Builds run before tests. Lints are the repository's own lint and format checks.
	Setups, Builds, Tests, Lints []Step
	// CustomSetup says that a set-up command is the repository's own, and so may read any file.
	CustomSetup bool
}

// Step is a shell command and the folder that it runs in.
type Step struct {
	Dir     string `json:"dir"`
	Command string `json:"command"`
	// Image is the one that the step runs in, or empty if none is known to suit.
	Image string `json:"-"`
}

// String returns the command as it would be typed at the repository's root.
func (s Step) String() string {
	if s.Dir == "." {
		return s.Command
	}
	return "(cd " + text.ShellWord(s.Dir) + " && " + s.Command + ")"
}

// Holds reports whether a path lies in the step's folder.
func (s Step) Holds(name string) bool {
	return s.Dir == "." || name == s.Dir || strings.HasPrefix(name, s.Dir+"/")
}

// Overrides come from the operator and not from the repository.
type Overrides struct {
	// Test replaces every test command.
	Test string
	// Image is for a repository that names none.
	Image string
}

// Load returns the plan for a repository. Its errors are for the maintainer to mend.
func Load(ctx context.Context, files Files, overrides Overrides) (Plan, error) {
	content, err := files.ReadFile(ctx, ConfigFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Plan{}, err
	}
	config, err := ParseConfig(content)
	if err != nil {
		return Plan{}, err
	}
	plan := Plan{Config: config}
	projects := config.Projects
	if len(projects) == 0 {
		projects = []Project{{Path: "."}}
	}
	plan.addSetup(".", config.Setup, "")
	rootTest := cmp.Or(overrides.Test, config.Test)
	if rootTest != "" {
		plan.Tests = []Step{{Dir: ".", Command: rootTest}}
	}
	var images []string
	for _, project := range projects {
		f := folder{ctx: ctx, files: files, dir: project.Path}
		if project.Path != "." && !f.has("**") {
			return Plan{}, fmt.Errorf("%s names the project %s, but there is no such folder", ConfigFile, project.Path)
		}
		image, setup, test := f.detect()
		if config.Setup != nil {
			setup = ""
		}
		plan.addSetup(project.Path, project.Setup, setup)
		if image != "" && !slices.Contains(images, image) {
			images = append(images, image)
		}
		if overrides.Test != "" || (rootTest != "" && project.Test == "") {
			continue
		}
		if test = cmp.Or(project.Test, test); test == "" {
			return Plan{}, fmt.Errorf("found no way to run the tests in %q: give the command as `test:` in %s", project.Path, ConfigFile)
		}
		plan.Tests = append(plan.Tests, Step{Dir: project.Path, Command: test})
	}
	if plan.Image = cmp.Or(plan.Image, overrides.Image); plan.Image == "" && len(images) == 1 {
		plan.Image = images[0]
	}
	for _, steps := range [][]Step{plan.Setups, plan.Tests} {
		for i := range steps {
			steps[i].Image = plan.Image
		}
	}
	return plan, nil
}

func (p *Plan) addSetup(dir string, configured *string, command string) {
	if configured != nil {
		command = *configured
		p.CustomSetup = p.CustomSetup || command != ""
	}
	if command != "" {
		p.Setups = append(p.Setups, Step{Dir: dir, Command: command})
	}
}

// folder is a view of one project's files.
type folder struct {
	ctx   context.Context
	files Files
	dir   string
}

func (f folder) detect() (image, setup, test string) {
	for _, language := range languages {
		if !slices.ContainsFunc(language.markers, f.has) {
			continue
		}
		if s, t := language.commands(f); image == "" || (test == "" && t != "") {
			image, setup, test = language.image, s, t
		}
	}
	return image, setup, test
}

func (f folder) has(glob string) bool {
	prefix := strings.TrimPrefix(f.dir+"/", "./")
	return slices.ContainsFunc(f.files.Paths(), func(name string) bool {
		rest, inside := strings.CutPrefix(name, prefix)
		return inside && match(glob, rest)
	})
}

// read returns "" for a file that is not there.
func (f folder) read(name string) string {
	content, _ := f.files.ReadFile(f.ctx, path.Join(f.dir, name))
	return strings.TrimPrefix(content, "\ufeff")
}

func match(glob, name string) bool { return doublestar.MatchUnvalidated(glob, name) }
