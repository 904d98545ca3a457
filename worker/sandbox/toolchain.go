package sandbox

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
)

const locateLimit = 20 * time.Second

// tool is a program of the host that bubblewrap sessions get.
type tool struct {
	name string
	// whereabouts are arguments that make it print where it is installed, which a version
	// manager's shim does not show.
	whereabouts []string
	// companions are taken from beside it, or else from PATH.
	companions []string
}

var tools = []tool{
	{name: "python3", companions: []string{"pytest"}, whereabouts: []string{"-c",
		`import site, sys; print(sys.executable, sys.prefix, sys.base_prefix, site.getuserbase(), site.ENABLE_USER_SITE and site.getusersitepackages(), sep="\n")`}},
	{name: "node", companions: []string{"npm", "npx"}, whereabouts: []string{"-p", "process.execPath"}},
	{name: "go", companions: []string{"gofmt"}, whereabouts: []string{"env", "GOROOT"}},
	{name: "php", companions: []string{"phpunit", "composer"}, whereabouts: []string{"-r", "echo PHP_BINARY;"}},
	{name: "git"}, {name: "make"}, {name: "cc"},
}

// The parts of an installation that programs need. Its etc, share and var may hold a user's secrets.
var installationParts = []string{"bin", "lib", "lib64", "libexec", "include", "pyvenv.cfg"}

// A script that npm or Composer installed needs the rest of its package.
var packageFolder = regexp.MustCompile(`^(.*/node_modules/[^/]+|.*?/vendor)/`)

// toolchain is what of the host a bubblewrap session sees beyond the system's folders.
type toolchain struct {
	paths []string
	links []link
	// python is not among the links: reached through one, it would miss its virtual environment.
	python         string
	pythonUserBase string
	// private are the worker's own folders, each after any that holds it.
	private []string
}

type link struct{ name, path string }

func findToolchain(ctx context.Context, dataDir string) toolchain {
	ctx, cancel := context.WithTimeout(ctx, locateLimit)
	defer cancel()
	answers := make([][]string, len(tools))
	var asking sync.WaitGroup
	for i, tool := range tools {
		asking.Go(func() { answers[i] = tool.locate(ctx) })
	}
	asking.Wait()

	t := toolchain{private: privateFolders(dataDir)}
	for i, tool := range tools {
		if len(answers[i]) > 0 {
			t.addTool(tool, answers[i])
		}
	}
	return t
}

func privateFolders(dataDir string) []string {
	var folders []string
	if home, err := os.UserHomeDir(); err == nil {
		folders = append(folders, resolved(home), resolved(filepath.Join(home, ".local")))
	}
	if dataDir != "" {
		folders = append(folders, resolved(dataDir))
	}
	folders = append(folders, resolved("."))
	slices.Sort(folders)
	return folders
}

// locate returns the lines of the tool's answer, or none if it is missing or does not work.
func (t tool) locate(ctx context.Context) []string {
	program, err := exec.LookPath(t.name)
	if err != nil {
		return nil
	}
	if t.whereabouts == nil {
		return []string{program}
	}
	cmd := exec.CommandContext(ctx, program, t.whereabouts...)
	// The working folder may be a repository, whose modules and version files must not be obeyed.
	cmd.Dir = "/"
	cmd.Env = append(cmd.Environ(), "GOTOOLCHAIN=local")
	cmd.WaitDelay = time.Second
	answer, err := cmd.Output()
	lines := strings.Split(strings.TrimSpace(string(answer)), "\n")
	if err != nil || !filepath.IsAbs(lines[0]) {
		return nil
	}
	return lines
}

func (t *toolchain) addTool(tool tool, answer []string) {
	program := answer[0]
	switch {
	case tool.name == "python3" && len(answer) == 5:
		program = t.addPython(program, answer[1], answer[2], answer[3], answer[4])
	case tool.name == "go":
		t.addPath(program)
		program = filepath.Join(program, "bin", "go")
		fallthrough
	default:
		t.addLink(tool.name, program)
	}
	for _, name := range tool.companions {
		if beside := filepath.Join(filepath.Dir(program), name); exists(beside) {
			t.addLink(name, beside)
		} else if found, err := exec.LookPath(name); err == nil && filepath.Base(filepath.Dir(found)) != "shims" {
			t.addLink(name, found)
		}
	}
}

func (t *toolchain) addPython(program, prefix, basePrefix, userBase, userSite string) string {
	t.python = program
	if prefix == basePrefix {
		t.python = resolved(program)
	}
	t.addInstallation(prefix)
	t.addInstallation(basePrefix)
	t.addProgram(resolved(program))
	if filepath.IsAbs(userSite) && exists(userSite) { // pip install --user
		t.addPath(userSite)
		t.pythonUserBase = userBase
	}
	return t.python
}

func (t *toolchain) addLink(name, program string) {
	program = resolved(program)
	t.addProgram(program)
	t.links = append(t.links, link{name, program})
}

func (t *toolchain) addProgram(program string) {
	if match := packageFolder.FindStringSubmatch(program); match != nil {
		t.addPath(match[1])
	} else if folder := filepath.Dir(program); filepath.Base(folder) == "bin" {
		t.addInstallation(filepath.Dir(folder))
	}
	t.addPath(program)
}

// addInstallation skips a prefix that is the worker's own: ~/bin holds more than a toolchain.
func (t *toolchain) addInstallation(prefix string) {
	if slices.Contains(t.private, resolved(prefix)) {
		return
	}
	for _, part := range installationParts {
		t.addPath(filepath.Join(prefix, part))
	}
}

func (t *toolchain) addPath(path string) {
	if !exists(path) || within(path, systemFolders) || within(path, t.paths) {
		return
	}
	t.paths = slices.DeleteFunc(t.paths, func(held string) bool { return within(held, []string{path}) })
	t.paths = append(t.paths, path)
}

func (t toolchain) searchPath() []string {
	folders := []string{linksDir}
	add := func(folder string) {
		if !slices.Contains(folders, folder) {
			folders = append(folders, folder)
		}
	}
	if t.python != "" {
		add(filepath.Dir(t.python))
	}
	for _, path := range t.paths {
		if filepath.Base(path) == "bin" {
			add(path)
		}
	}
	for _, folder := range []string{"/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin"} {
		add(folder)
	}
	return folders
}

// fingerprint changes when a program is replaced, even by an upgrade in place.
func (t toolchain) fingerprint() string {
	var programs []byte
	for _, program := range append([]link{{"python3", t.python}}, t.links...) {
		if info, err := os.Stat(program.path); err == nil {
			programs = fmt.Appendln(programs, program.name, program.path, info.Size(), info.ModTime().UnixNano())
		}
	}
	return fmt.Sprintf("host:%x", sha256.Sum256(programs))
}

// resolved follows links where it can.
func resolved(path string) string {
	if target, err := realPath(path); err == nil {
		return target
	}
	return path
}

// within reports whether path is one of folders or lies below one.
func within(path string, folders []string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool {
		return strings.HasPrefix(path+"/", folder+"/")
	})
}
