package sandbox_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"pgregory.net/rapid"

	"github.com/fixpoint-agent/fixpoint/internal/testrig"
	"github.com/fixpoint-agent/fixpoint/worker/sandbox"
)

func TestCommandsEndAsResults(t *testing.T) {
	conform(t, func(t *testing.T, r rig) {
		b := r.start(t, sandbox.Spec{
			Tree: folder(t, map[string]string{"it's here/file": "inside"}),
			Env:  map[string]string{"GIVEN": "it's $HOME\n", "PATH": "/workspace/bin"},
		})
		for _, c := range []struct {
			name, script, dir string
			status            int
			output            string
		}{
			{"empty", "", "", 0, `^$`},
			{"both streams in order", "echo a; echo b >&2; printf c; exit 3", "", 3, `^a\nb\nc$`},
			{"streams by name", "echo a >/dev/stdout; echo b >/dev/stderr", "", 0, `^a\nb\n$`},
			{"in the workspace", "pwd", "", 0, `^/workspace\n$`},
			{"in a folder", "cat file", "it's here", 0, `^inside$`},
			{"in a missing folder", "echo ran", "missing", 2, `^[^\n]*/workspace/missing[^\n]*\n$`},
			{"in a folder outside", "echo ran", "../tmp", 2, `must be relative`},
			{"open quote", "echo 'a", "", 2, `(?i)syntax error|unexpected EOF`},
			{"open block", "if true; then", "", 2, `(?i)syntax error`},
			{"open here-document", "cat <<END\ntext\n", "", 0, `text`},
			{"NUL", "echo a\x00b", "", 2, `NUL`},
			{"unknown program", "no-such-program", "", 127, `no-such-program`},
			{"prompt", "read answer || echo no input; cat", "", 0, `^no input\n$`},
			{"exec", "exec echo replaced", "", 0, `^replaced\n$`},
			{"closed output", "exec >&- 2>&-; exit 4", "", 4, `^$`},
			{"killed", "kill -9 $$", "", 137, `^$`},
			{"SIGINT is not ignored", "kill -INT $$; echo ignored", "", 130, `^$`},
			{"signal to its group", "kill 0", "", 143, `^$`},
			{"variables", `printf %s "$GIVEN"`, "", 0, `^it's \$HOME\n$`},
			{"PATH is extended", `echo "$PATH"`, "", 0, `^/workspace/bin:.*/usr/bin`},
			{"invalid UTF-8", `printf 'a\377b'`, "", 0, `^a\?b$`},
		} {
			t.Run(c.name, func(t *testing.T) {
				result, err := b.Run(t.Context(), sandbox.Command{Script: c.script, Dir: c.dir, Timeout: patience})
				require.NoError(t, err)
				assert.Equal(t, c.status, result.ExitCode)
				assert.Regexp(t, c.output, result.Output)
				assert.False(t, result.TimedOut || result.OutOfMemory)
			})
		}
	})
}

func TestCommandsShareOnlyFiles(t *testing.T) {
	conform(t, func(t *testing.T, r rig) {
		b := r.start(t, sandbox.Spec{})
		t.Run("files last and shell state does not", func(t *testing.T) {
			b.output(t, "echo 1 >a; echo 2 >/tmp/b; echo 3 >~/c; export LEFT=over; cd /tmp; set -e")
			assert.Equal(t, "1\n2\n3\n/workspace\n", b.output(t, `false; cat a /tmp/b ~/c; echo "$LEFT$PWD"`))
		})
		t.Run("a background child neither hangs nor spills", func(t *testing.T) {
			for range 20 {
				b.output(t, "yes & setsid yes & sleep 600 &")
				require.Equal(t, "clean\n", b.output(t, "echo clean"))
			}
			assert.NotRegexp(t, "yes|sleep", b.output(t, listProcesses))
		})
		t.Run("output made non-blocking does not stay so", func(t *testing.T) {
			testrig.Programs(t, "python3")
			b.output(t, `python3 -c 'import os; os.set_blocking(1, False)'`)
			assert.Equal(t, "True\n", b.output(t, `python3 -c 'import os; print(os.get_blocking(1))'`))
		})
		t.Run("concurrent callers take turns", func(t *testing.T) {
			var callers errgroup.Group
			for i := range 10 {
				callers.Go(func() error {
					result, err := b.Run(t.Context(), sandbox.Command{Script: fmt.Sprint("echo ", i)})
					assert.Equal(t, fmt.Sprintln(i), result.Output)
					return err
				})
			}
			require.NoError(t, callers.Wait())
		})
	})
}

func TestScriptsAndOutputOfAnyBytesAndSize(t *testing.T) {
	conform(t, func(t *testing.T, r rig) {
		b := r.start(t, sandbox.Spec{})
		t.Run("any bytes", rapid.MakeCheck(func(rt *rapid.T) {
			anyByte := rapid.OneOf(rapid.ByteMin(1), rapid.SampledFrom([]byte("'\"\\$`\n%\x1e\x81\x88")))
			text := string(rapid.SliceOf(anyByte).Draw(rt, "text"))
			var streamed bytes.Buffer
			result, err := b.Run(t.Context(), sandbox.Command{
				Script: "printf %s '" + strings.ReplaceAll(text, "'", `'"'"'`) + "'", Stream: &streamed,
			})
			require.NoError(rt, err)
			require.Equal(rt, text, streamed.String())
			require.True(rt, utf8.ValidString(result.Output))
		}))
		t.Run("a script of megabytes", func(t *testing.T) {
			text := strings.Repeat("a line, with 'quotes' and $signs\n", 100_000)
			b.output(t, "cat >big <<'END'\n"+text+"END\n")
			written, err := os.ReadFile(filepath.Join(b.tree, "big"))
			require.NoError(t, err)
			assert.True(t, text == string(written), "the file differs from the script's text")
		})
		t.Run("a flood keeps its start and end in flat memory", func(t *testing.T) {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			result := b.run(t, "echo start; head -c 200000000 /dev/zero; echo the failure; exit 1")
			runtime.ReadMemStats(&after)
			assert.Equal(t, 1, result.ExitCode)
			assert.Regexp(t, `^start\n\x00+\n\[199934482 bytes left out\]\n\x00+the failure\n$`, result.Output)
			assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(20<<20))
		})
	})
}

func TestProjectsOfEachLanguageRun(t *testing.T) {
	conform(t, func(t *testing.T, r rig) {
		b := r.start(t, sandbox.Spec{Tree: folder(t, map[string]string{
			"test_sum.py":  "def test_sum(tmp_path):\n    assert 1 + 1 == 2\n",
			"package.json": `{"scripts": {"test": "node --test --test-reporter=tap sum.test.js"}}`,
			"sum.test.js":  `require("node:test")("sum", () => require("node:assert").equal(1 + 1, 2));`,
			"go.mod":       "module sum\n",
			"sum_test.go":  "package sum\nimport \"testing\"\nfunc TestSum(t *testing.T) {}\n",
			"test.php":     `<?php echo "ok ", 1 + 1, "\n";`,
			"Makefile":     "all:\n\t@echo made\n",
		})})
		for _, c := range []struct{ program, script, output string }{
			{"pytest", "pytest -q && python3 -m pytest -q", "1 passed"},
			{"npm", "npm test", "# pass 1"},
			{"go", "go test -vet=off -gcflags=all='-N -l' -v .", "--- PASS: TestSum"},
			{"php", "php test.php", "ok 2"},
			{"git", "git init -q . && git status --short", "?? Makefile"},
			{"make", "make", "made"},
		} {
			t.Run(c.program, func(t *testing.T) {
				if r.options.Kind == sandbox.Bubblewrap {
					testrig.Programs(t, c.program)
				}
				assert.Contains(t, b.output(t, c.script), c.output)
			})
		}
	})
}

func BenchmarkRun(b *testing.B) {
	for name, newRig := range map[string]func(testing.TB) rig{sandbox.Docker: dockerRig, sandbox.Bubblewrap: bubblewrapRig} {
		for what, script := range map[string]string{"true": "true", "500MB": "head -c 500000000 /dev/zero"} {
			b.Run(name+"/"+what, func(b *testing.B) {
				session := newRig(b).start(b, sandbox.Spec{})
				for b.Loop() {
					session.output(b, script)
				}
			})
		}
	}
}
