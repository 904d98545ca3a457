package project

import (
	"cmp"
	"encoding/json"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
)

type packageJSON struct {
	Name, Main, PackageManager string
	Scripts, Engines           map[string]string
	Volta                      struct{ Node string }
	Exports, Workspaces        json.RawMessage

	Dependencies, DevDependencies, PeerDependencies, OptionalDependencies map[string]string
}

func readPackage(f folder) (manifest packageJSON) {
	f.decodeJSON("package.json", &manifest)
	return manifest
}

func (p packageJSON) dependencies() map[string]string {
	all := map[string]string{}
	for _, some := range []map[string]string{p.PeerDependencies, p.OptionalDependencies, p.Dependencies, p.DevDependencies} {
		maps.Copy(all, some)
	}
	return all
}

var (
	nodeMajor = regexp.MustCompile(`(?m)^\s*v?(\d+)`)
	localSpec = regexp.MustCompile(`^(?:file:|link:|portal:|workspace:)?(\.\.?/.*|\.\.)$|^(?:file|link|portal):(.+)$`)
)

func detectNode(s *survey, f folder) unit {
	manifest, workspace := readPackage(f), s.nodeWorkspaceOf(f)
	top := readPackage(workspace.root)
	line := allowed(cmp.Or(top.Volta.Node, top.Engines["node"]), "22", "24", "20", "18", "16", "14", "26")
	u := unit{image: "node:" + cmp.Or(pinned(workspace.root, "{.nvmrc,.node-version}", "nodejs", nodeMajor), line)}

	dependencies, manager := manifest.dependencies(), nodeManagerOf(workspace.root)
	var relink []string
	for _, name := range slices.Sorted(maps.Keys(dependencies)) {
		if local := localSpec.FindStringSubmatch(dependencies[name]); local != nil {
			dir := f.resolve(local[1] + local[2])
			u.needs = append(u.needs, dir)
			if dir != "" && manager.name != "npm" && strings.HasPrefix(dependencies[name], "file:") {
				relink = append(relink, linkPackage(f, name, dir))
			}
		} else if dir := workspace.members[name]; dir != "" {
			u.needs = append(u.needs, dir)
		}
	}
	if workspace.root.dir != f.dir {
		u.installer = workspace.root.dir
	} else if len(dependencies)+len(workspace.members) > 0 {
		u.setup, u.env = manager.setup, manager.env
	} else {
		manager.name = "npm" // With nothing to install, the one that comes with Node will do.
	}

	u.setup = chain(append([]string{u.setup}, relink...)...)

	u.test, u.scripted = nodeTest(f, manifest, manager.name)
	if !u.scripted && u.installer != "" && firstScript(top, "test") != "" && !fansOut(workspace.root) {
		u.test = "" // The root's script runs this member's tests, with the root's settings.
	}
	if script := firstScript(manifest, "build", "compile", "prepare"); script != "" && needsBuild(f, manifest, workspace) {
		u.build = manager.name + " run " + script
	}
	for _, names := range [][]string{
		{"lint:check", "check:lint", "lint", "test:lint"},
		{"format:check", "format-check", "check:format", "check-format", "prettier:check", "test:format"},
	} {
		checksOnly := func(name string) bool {
			return manifest.Scripts[name] != "" && !rewrites.MatchString(manifest.reached(name))
		}
		if i := slices.IndexFunc(names, checksOnly); i >= 0 {
			u.lints = append(u.lints, manager.name+" run "+names[i])
		}
	}
	return u
}

// linkPackage replaces the copy of a folder that pnpm and Yarn install, and that no patch would reach.
func linkPackage(f folder, name, dir string) string {
	link := path.Join("node_modules", name)
	target := f.at(path.Join(f.dir, path.Dir(link))).pathTo(dir)
	return chain(shellWords([]string{"rm", "-rf", link}), shellWords([]string{"mkdir", "-p", path.Dir(link)}), shellWords([]string{"ln", "-s", target, link}))
}

func firstScript(manifest packageJSON, names ...string) string {
	for _, name := range names {
		if script := manifest.Scripts[name]; script != "" && !strings.Contains(script, "no test specified") {
			return name
		}
	}
	return ""
}

func nodeTest(f folder, manifest packageJSON, manager string) (command string, scripted bool) {
	switch script := firstScript(manifest, "test", "test:unit", "test:ci"); {
	case script == "test":
		return manager + " test", true
	case script != "":
		return manager + " run " + script, true
	}
	for _, runner := range []string{"vitest", "jest", "mocha"} {
		if manifest.DevDependencies[runner] != "" {
			return "npx --no-install " + runner, false
		}
	}
	if strings.Contains(f.readAll("{,src/,test/,tests/}*.test.{js,mjs,cjs}"), "node:test") {
		return "node --test", false
	}
	return "", false
}

var (
	scriptName = regexp.MustCompile(`[\w:*-]+`)
	rewrites   = regexp.MustCompile(`--(fix|write|apply)\b|prettier\b[^&|;]* -w\b`)
	fanOut     = regexp.MustCompile(`\b(turbo|nx|lerna|wsrun)\b|\bpnpm\b[^&|;]* (-r|--recursive|--filter|-F)\b|\bnpm\b[^&|;]* (--workspaces?|-ws?|--ws)\b|` +
		`\byarn workspaces?\b`)
)

// reached returns the text of a script and of the scripts that it seems to run.
func (p packageJSON) reached(script string) (bodies string) {
	for _, name := range dependenciesFirst([]string{script}, func(name string) (called []string) {
		for _, word := range scriptName.FindAllString(p.Scripts[name], -1) {
			for other := range p.Scripts {
				if match(word, other) {
					called = append(called, other)
				}
			}
		}
		return called
	}) {
		bodies += p.Scripts[name] + "\n"
	}
	return bodies
}

// fansOut reports whether a folder's test script only has the members of its workspace run theirs.
func fansOut(f folder) bool { return fanOut.MatchString(readPackage(f).Scripts["test"]) }

var entryFile = regexp.MustCompile(`[\w./-]+\.[cm]?js\b`)

// needsBuild reports whether tests load a package's built files, which would otherwise be missing or be the base's.
func needsBuild(f folder, manifest packageJSON, workspace nodeWorkspace) bool {
	entries := entryFile.FindAllString(string(manifest.Exports), -1)
	if manifest.Main != "" {
		entries = append(entries, manifest.Main)
	}
	built := slices.IndexFunc(entries, func(entry string) bool { return !f.has(path.Clean(entry) + "{,.js,/index.js}") })
	if built < 0 {
		return false
	}
	if workspace.needed[manifest.Name] {
		return true
	}
	if strings.Contains(manifest.reached("pretest")+manifest.reached("test"), manifest.Scripts[firstScript(manifest, "build", "compile", "prepare")]) {
		return false // The test script builds.
	}
	output, _, _ := strings.Cut(path.Clean(entries[built]), "/")
	imports := []string{`(\.\./)+` + regexp.QuoteMeta(output) + `[/'"]`, `\.\./?['"]`}
	if aliases := f.readAll("{{vite,vitest,jest}.config.*,tsconfig.json}"); !strings.Contains(aliases, manifest.Name) {
		imports = append(imports, regexp.QuoteMeta(manifest.Name)+`[/'"]`)
	}
	// Tests that lie among the sources reach them by the same relative paths.
	tests := f.readAll("{test,tests,__tests__,spec}/*.{js,cjs,mjs,ts,tsx}")
	return regexp.MustCompile(`(from |require\(|import\()['"](` + strings.Join(imports, "|") + `)`).MatchString(tests)
}
