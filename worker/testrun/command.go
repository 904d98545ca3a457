package testrun

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/fixpoint-agent/fixpoint/worker/project"
)

// suite is a test command, with the places in it where a known runner is called.
type suite struct {
	project.Step
	// script is the command with each package.json script that leads to a known runner written out.
	script string
	calls  []call
	// scripts are the repository's files that the command itself executes, and helpers those that they name.
	scripts, helpers []string
	// packageScripts are the package.json scripts that it runs, as "path#name".
	packageScripts []string
}

// call is one invocation of a known runner.
type call struct {
	framework  *framework
	start, end int
	// head is the source text up to and including the runner's name.
	head string
	args []word
}

// word is one argument. Its value is empty if the shell would have to expand it.
type word struct{ source, value string }

// simpleCommand is one program call in a script, and the folder that it runs in.
type simpleCommand struct {
	start, end int
	assigns    string
	words      []word
	dir        string
}

const maxScriptDepth = 4

// analyse finds the runners in a command. read returns a file of the base, so a patch to
// package.json cannot change what is run.
func analyse(step project.Step, read func(name string) string) suite {
	s := suite{Step: step}
	s.script = s.expand(step.Command, step.Dir, read, maxScriptDepth)
	s.calls = findCalls(s.script)
	s.noteHelpers(read)
	return s
}

func findCalls(script string) (calls []call) {
	for _, command := range simpleCommands(script, ".") {
		for _, f := range frameworks {
			if n := f.headLength(command.words); n > 0 {
				// With exec, nothing could note the runner's exit code.
				head := command.assigns + strings.TrimPrefix(join(command.words[:n]), "exec ")
				calls = append(calls, call{f, command.start, command.end, head, command.words[n:]})
				break
			}
		}
	}
	return calls
}

// expand writes out `npm test` and its like, and notes the scripts that it passes.
func (s *suite) expand(script, dir string, read func(string) string, depth int) string {
	for _, command := range slices.Backward(simpleCommands(script, dir)) {
		s.noteScripts(command, read)
		name, extra := packageScript(command.words)
		if name == "" || depth == 0 {
			continue
		}
		var manifest struct{ Scripts map[string]string }
		_ = json.Unmarshal([]byte(strings.TrimPrefix(read(path.Join(command.dir, "package.json")), "\ufeff")), &manifest)
		steps := []string{`export ` + command.assigns + `PATH="$PWD/node_modules/.bin:$PATH"`}
		for _, stage := range []string{"pre" + name, name, "post" + name} {
			s.packageScripts = append(s.packageScripts, path.Join(command.dir, "package.json#"+stage))
			if body := manifest.Scripts[stage]; body != "" {
				if stage == name {
					body += " " + join(extra)
				}
				steps = append(steps, "(\n"+s.expand(body, command.dir, read, depth-1)+"\n)")
			}
		}
		if written := "( " + strings.Join(steps, " && ") + " )"; len(findCalls(written)) > 0 {
			script = script[:command.start] + written + script[command.end:]
		}
	}
	return script
}

func packageScript(words []word) (name string, extra []word) {
	words = slices.DeleteFunc(slices.Clone(words), func(w word) bool { return w.value == "-s" || w.value == "--silent" })
	if len(words) < 2 || !slices.Contains([]string{"npm", "pnpm", "yarn"}, words[0].value) {
		return "", nil
	}
	switch words[1].value {
	case "test", "t":
		name, extra = "test", words[2:]
	case "run", "run-script":
		if len(words) > 2 {
			name, extra = words[2].value, words[3:]
		}
	}
	switch {
	case len(extra) == 0:
		return name, nil
	case extra[0].value == "--":
		return name, extra[1:]
	}
	return "", nil // The rest are options of the package manager, which only it understands.
}

// simpleCommands lists a script's program calls in order. It lists none if the script does not parse.
func simpleCommands(script, dir string) (commands []simpleCommand) {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return nil
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		expr, ok := node.(*syntax.CallExpr)
		if !ok || len(expr.Args) == 0 {
			return !ok
		}
		command := simpleCommand{start: int(expr.Pos().Offset()), end: int(expr.End().Offset()), dir: dir}
		command.assigns = script[command.start:expr.Args[0].Pos().Offset()]
		for _, arg := range expr.Args {
			value, _ := expand.Literal(&expand.Config{NoUnset: true}, arg)
			command.words = append(command.words, word{script[arg.Pos().Offset():arg.End().Offset()], value})
		}
		if len(command.words) == 2 && command.words[0].value == "cd" {
			dir = path.Join(dir, command.words[1].value)
		}
		commands = append(commands, command)
		return false
	})
	return commands
}

// launchers run the command that follows them.
var launchers = []string{
	"env", "exec", "time", "timeout", "nice", "xvfb-run", "cross-env", "npx", "c8", "nyc", "php", "uv", "poetry", "pipenv", "coverage",
}

// programAt returns how many words there are up to and including the program with the given name, or 0.
func programAt(words []word, names ...string) int {
	for i, w := range words {
		if w.value == "install" || w.value == "add" {
			break
		}
		launched := i == 0 || words[i-1].value == "-m" || slices.Contains(launchers, path.Base(words[0].value))
		if launched && slices.Contains(names, path.Base(w.value)) {
			return i + 1
		}
	}
	return 0
}

func join(words []word) string {
	sources := make([]string, len(words))
	for i, w := range words {
		sources[i] = w.source
	}
	return strings.Join(sources, " ")
}
