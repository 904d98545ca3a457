package environment

import (
	"bytes"
	"context"
	"debug/buildinfo"
	"encoding/json"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fixpoint-agent/fixpoint/worker/project"
	"github.com/fixpoint-agent/fixpoint/worker/sandbox"
	"github.com/fixpoint-agent/fixpoint/worker/workspace"
)

// This file finds copies of the base's source in what set-up left. Tests would run them in place of the patch.

const (
	moveToBuild = "move the command that makes it from `setup:` to `build:`"
	useEditable = "install it with `pip install --editable` (with Poetry `develop = true`, with uv `editable = true`) under `setup:`"
)

func staleCopy(what, remedy string) error {
	return sandbox.Misconfiguredf("set-up left %s, a copy of the repository's own code that no patch would reach: %s in %s", what, remedy, project.ConfigFile)
}

var (
	codeFile         = regexp.MustCompile(`\.([cm]?js|[cm]?ts|[jt]sx|py|php|rb|class|jar)$`)
	dependencyFolder = regexp.MustCompile(`^(node_modules|vendor|(site|dist)-packages|\.?venv|\.yarn|\.tox|\.eggs|\.git|bower_components)$`)
	outputFolders    = []string{"dist", "build", "out", "lib", "esm", "cjs", "target", ".next"}
)

// A shorter file may equal another by chance.
const minTellingBytes = 24

// sources are the base's code files, as they lie in set-up's tree.
type sources struct {
	repo   *workspace.Repo
	root   *os.Root
	byName map[string][]string
}

const setupTree = workFolder + "/" + treeFolder + "/"

func newSources(repo *workspace.Repo, root *os.Root) sources {
	s := sources{repo: repo, root: root, byName: map[string][]string{}}
	for _, name := range repo.Paths() {
		if codeFile.MatchString(name) && !project.IsTest(name) {
			s.byName[path.Base(name)] = append(s.byName[path.Base(name)], name)
		}
	}
	return s
}

// builtIn returns a file in a leftover that was compiled or copied from the source, or "".
func (s sources) builtIn(leftover string) (found string) {
	isOutput := slices.Contains(outputFolders, path.Base(leftover))
	_ = walk(s.root, setupTree+leftover, func(full string, info fs.FileInfo) error {
		name := strings.TrimPrefix(full, setupTree)
		if info.IsDir() && (dependencyFolder.MatchString(info.Name()) || s.holdsPackages(full)) {
			return fs.SkipDir
		}
		if info.Mode().IsRegular() && codeFile.MatchString(name) && (isOutput || s.compiledInPlace(name) || s.copied(name)) {
			found = name
			return fs.SkipAll
		}
		return nil
	})
	return found
}

// holdsPackages recognises a virtual environment, or pip's --target, under any name.
func (s sources) holdsPackages(folder string) bool {
	entries, _ := fs.ReadDir(s.root.FS(), folder)
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		return entry.Name() == "pyvenv.cfg" || path.Ext(entry.Name()) == ".dist-info"
	})
}

func (s sources) compiledInPlace(name string) bool {
	stem, isScript := strings.CutSuffix(name, ".js")
	return isScript && s.repo.BlobID(stem+".ts")+s.repo.BlobID(stem+".tsx") != ""
}

func (s sources) copied(name string) bool {
	content := read(s.root, setupTree+name)
	return len(content) >= minTellingBytes && slices.ContainsFunc(s.byName[path.Base(name)], func(source string) bool {
		return bytes.Equal(content, read(s.root, setupTree+source))
	})
}

// read returns nothing for what is not a small, regular file.
func read(root *os.Root, name string) []byte {
	content, _, _ := workspace.ReadRegular(root, name, 1<<20)
	return content
}

// refuseInstalledSource goes by what installers record of where a thing came from.
func (e *Environment) refuseInstalledSource(root *os.Root, name string, info fs.FileInfo) error {
	switch {
	case info.Name() == "direct_url.json" && path.Ext(path.Dir(name)) == ".dist-info":
		var origin struct {
			URL     string
			DirInfo struct{ Editable bool } `json:"dir_info"`
		}
		_ = json.Unmarshal(read(root, name), &origin)
		source, local := strings.CutPrefix(origin.URL+"/", "file://"+sandbox.Workspace+"/")
		// A wheel that is checked in is a dependency, and a package among the tests a fixture.
		if local && !origin.DirInfo.Editable && e.repo.BlobID(path.Clean(source)) == "" && !project.IsTest(source) {
			return staleCopy("the Python package "+strings.TrimSuffix(path.Base(path.Dir(name)), ".dist-info"), useEditable)
		}
	case info.Name() == "easy-install.pth" && bytes.Contains(read(root, name), []byte(".egg\n")):
		return staleCopy("an egg from `setup.py install`", useEditable)
	case info.Mode()&0o100 != 0 && !strings.Contains(name, "/node_modules/") && !strings.Contains(name, "/"+goCacheFolder+"/"):
		// A program that was fetched as a module has that module's checksum.
		built, err := buildinfo.ReadFile(path.Join(root.Name(), name))
		if err == nil && built.Main.Sum == "" && e.hasGoModule(built.Main.Path) {
			return staleCopy("the Go program "+info.Name(), moveToBuild)
		}
	}
	return nil
}

func (e *Environment) hasGoModule(module string) bool {
	declaration := regexp.MustCompile(`(?m)^module\s+"?` + regexp.QuoteMeta(module) + `"?(\s|$)`)
	return module != "" && slices.ContainsFunc(e.repo.Paths(), func(name string) bool {
		if path.Base(name) != "go.mod" {
			return false
		}
		content, _ := e.repo.ReadFile(context.Background(), name)
		return declaration.MatchString(content)
	})
}

// refuseCopiedPackages finds file: dependencies that were copied and not linked, as Yarn and pnpm do.
func (e *Environment) refuseCopiedPackages(ctx context.Context, root *os.Root) error {
	for _, manifest := range e.repo.Paths() {
		if path.Base(manifest) != "package.json" {
			continue
		}
		modules := path.Join(startFolder, treeFolder, path.Dir(manifest), "node_modules")
		if _, err := root.Lstat(modules); err != nil {
			continue
		}
		var needs struct{ Dependencies, DevDependencies map[string]string }
		content, _ := e.repo.ReadFile(ctx, manifest)
		_ = json.Unmarshal([]byte(content), &needs)
		for _, group := range []map[string]string{needs.Dependencies, needs.DevDependencies} {
			for name, version := range group {
				folder, local := strings.CutPrefix(version, "file:")
				source := path.Join(path.Dir(manifest), folder, "package.json")
				if !local || e.repo.BlobID(source) == "" || project.IsTest(source) {
					continue
				}
				// A link to the source leads nowhere here, since only leftovers are kept.
				if _, err := root.Stat(path.Join(modules, name, "package.json")); err == nil {
					return staleCopy("node_modules/"+name, "depend on it with `link:` or `workspace:`, or replace it with a link under `setup:`")
				}
			}
		}
	}
	return ctx.Err()
}
