package project

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
)

// nodeWorkspace is a folder whose one install serves several packages, or a lone package.
type nodeWorkspace struct {
	root folder
	dirs []string
	// members maps each package's name to its folder. needed has the names that some package depends on.
	members map[string]string
	needed  map[string]bool
}

func (s *survey) nodeWorkspaceOf(f folder) nodeWorkspace {
	for _, above := range f.upwards()[1:] {
		if workspace := s.nodeWorkspaceAt(above); slices.Contains(workspace.dirs, f.dir) {
			return workspace
		}
	}
	return s.nodeWorkspaceAt(f)
}

func (s *survey) nodeWorkspaceAt(f folder) nodeWorkspace {
	if workspace, known := s.nodeWorkspaces[f.dir]; known {
		return workspace
	}
	var declared struct{ Packages []string }
	if listed := readPackage(f).Workspaces; json.Unmarshal(listed, &declared.Packages) != nil {
		_ = json.Unmarshal(listed, &declared)
	}
	if content := f.read("pnpm-workspace.yaml"); content != "" {
		_ = yaml.Unmarshal([]byte(content), &declared)
	}
	workspace := nodeWorkspace{root: f, members: map[string]string{}, needed: map[string]bool{}}
	if len(declared.Packages) > 0 {
		workspace.dirs = f.members(declared.Packages, "package.json")
		for _, dir := range slices.Concat(workspace.dirs, []string{f.dir}) {
			manifest := readPackage(f.at(dir))
			workspace.members[manifest.Name] = dir
			for name := range manifest.dependencies() {
				workspace.needed[name] = workspace.needed[name] || !aside.MatchString(dir)
			}
		}
	}
	s.nodeWorkspaces[f.dir] = workspace
	return workspace
}

// nodeManager is npm, pnpm or Yarn, and how it installs a folder's dependencies.
type nodeManager struct {
	name, setup string
	env         map[string]string
}

var (
	declaredManager = regexp.MustCompile(`^(npm|pnpm|yarn)@(\d[\w.-]*)`)
	pnpmLockVersion = regexp.MustCompile(`(?m)^lockfileVersion: '?(\d+)`)
)

func nodeManagerOf(f folder) nodeManager {
	const tool = "npm install --global --no-audit --no-fund "
	name, version := "npm", ""
	if declared := declaredManager.FindStringSubmatch(readPackage(f).PackageManager); declared != nil {
		name, version = declared[1], declared[2]
	} else if f.has("pnpm-{lock,workspace}.yaml") {
		name = "pnpm"
	} else if f.has("yarn.lock") && !f.has("package-lock.json") {
		name = "yarn"
	}
	// Git's folder is read-only, so hooks cannot be installed.
	manager := nodeManager{name: name, env: map[string]string{"HUSKY": "0", "SKIP_INSTALL_SIMPLE_GIT_HOOKS": "1"}}
	choose := func(lockfile, locked, unlocked string) string {
		if f.has(lockfile) {
			return locked
		}
		return unlocked
	}
	switch {
	case name == "npm":
		manager.setup = choose("{package-lock,npm-shrinkwrap}.json", "npm ci", "npm install --no-package-lock") + " --no-audit --no-fund"
	case name == "pnpm":
		if lock := pnpmLockVersion.FindStringSubmatch(f.read("pnpm-lock.yaml")); lock != nil {
			version = cmp.Or(version, map[string]string{"5": "7", "6": "8"}[lock[1]])
		}
		// Left to itself, pnpm would put its store in the tree, and every sandbox would get a copy.
		const store = depsPath + "/pnpm-store"
		manager.setup = chain(tool+"pnpm@"+cmp.Or(version, "10"),
			"pnpm install --store-dir "+store+choose("pnpm-lock.yaml", " --frozen-lockfile", " --no-lockfile"), "rm -rf "+store)
		manager.env["pnpm_config_verify_deps_before_run"] = "false"
	case strings.HasPrefix(version, "1.") || (version == "" && !strings.Contains(f.read("yarn.lock"), "\n__metadata:")):
		manager.setup = chain(tool+"yarn@"+cmp.Or(version, "1"), "yarn install"+choose("yarn.lock", " --frozen-lockfile", " --no-lockfile"))
	default:
		manager.setup = chain(tool+"@yarnpkg/cli-dist@"+cmp.Or(version, "4"), "yarn install"+choose("yarn.lock", " --immutable", " --no-immutable"))
		// Plug'n'Play would load packages from a cache in the home folder, which does not outlast set-up.
		maps.Copy(manager.env, map[string]string{"YARN_NODE_LINKER": "node-modules", "YARN_ENABLE_TELEMETRY": "0"})
	}
	return manager
}
