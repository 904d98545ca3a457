package project

import (
	"cmp"
	"maps"
	"regexp"
	"strings"

	"golang.org/x/mod/semver"
)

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
		install := tool + "pnpm@" + cmp.Or(version, "10")
		if semver.Compare("v"+version, "v11") >= 0 {
			// It needs a recent Node, which a host may lack. Version 10 reads the same lockfile.
			install = "{ " + install + " --engine-strict || " + tool + "pnpm@10; }"
			manager.env["npm_config_manage_package_manager_versions"] = "false"
		}
		manager.setup = chain(install, "pnpm install"+choose("pnpm-lock.yaml", " --frozen-lockfile", " --no-lockfile"))
	case strings.HasPrefix(version, "1.") || (version == "" && !strings.Contains(f.read("yarn.lock"), "\n__metadata:")):
		manager.setup = chain(tool+"yarn@"+cmp.Or(version, "1"), "yarn install"+choose("yarn.lock", " --frozen-lockfile", " --no-lockfile"))
		// Yarn 1 alone stops when any package, even a release tool, prefers another Node.
		manager.env["YARN_IGNORE_ENGINES"] = "true"
	default:
		manager.setup = chain(tool+"@yarnpkg/cli-dist@"+cmp.Or(version, "4"), "yarn install"+choose("yarn.lock", " --immutable", " --no-immutable"))
		// Runners are called without Yarn, so they must be found in node_modules and not by Plug'n'Play.
		maps.Copy(manager.env, map[string]string{"YARN_NODE_LINKER": "node-modules", "YARN_ENABLE_TELEMETRY": "0"})
	}
	return manager
}
