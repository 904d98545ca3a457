package repair_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fixpoint-agent/fixpoint/pkg/incident"
	"github.com/fixpoint-agent/fixpoint/worker/llm"
	rt "github.com/fixpoint-agent/fixpoint/worker/repair/repairtest"
)

func TestLongListsComeInPages(t *testing.T) {
	many := rt.Files{}
	for i := range 210 {
		many[fmt.Sprintf("data/%03d.txt", i)] = "needle\n"
	}
	var together llm.Message
	for _, reply := range []llm.Message{
		rt.Call("list_files", rt.Args{"path": "data"}), rt.Call("list_files", rt.Args{"path": "data", "offset": 200}),
		rt.Call("search_code", rt.Args{"pattern": "needle"}), rt.Call("search_code", rt.Args{"pattern": "needle", "offset": 180}),
		rt.Call("read_file", rt.Args{"path": "data/007.txt"}), rt.Call("find_symbol", rt.Args{"name": "needle"}),
	} {
		together.Calls = append(together.Calls, reply.Calls...)
	}
	answers := run(t, with(calc, many), halveBug, incident.GaveUp, together, giveUp()).Answers()
	assert.Regexp(t, `data/199.txt\n\[for more, call again with offset 200`, answers[0])
	assert.Regexp(t, `(?s)^210 files.*\ndata/200.txt\n.*data/209.txt$`, answers[1])
	assert.Regexp(t, `(?s)^210 matching lines\n.*data/059.txt:1:needle\n\[for more, call again with offset 60`, answers[2])
	assert.Equal(t, 30, strings.Count(answers[3], "needle"))
	assert.Contains(t, answers[4], "1: needle")
}

func TestTestOutputLosesItsNoise(t *testing.T) {
	output := `total = a - b\n        ~~^~~\n_ _ _ _ \n    at Test.run (node:internal/test_runner/test:796:25)\n    at add (calc.js:1:2)\n`
	files := with(calc, rt.Files{"tests/run.sh": "printf '" + output + "'; exit 1"})
	answers := run(t, files, halveBug, incident.GaveUp, rt.Call("run_tests", rt.Args{}), giveUp()).Answers()
	assert.Contains(t, answers[0], "total = a - b\n    at add (calc.js:1:2)")
}

func TestAPathFromElsewhereGetsASuggestion(t *testing.T) {
	answers := run(t, calc, halveBug, incident.GaveUp,
		rt.Call("list_files", rt.Args{"path": "/srv/app/tests/run.sh"}), rt.Call("read_file", rt.Args{"path": "run.sh"}), giveUp()).Answers()
	for _, answer := range answers[:2] {
		assert.Regexp(t, `^Error: .*\nDid you mean tests/run.sh\?$`, answer)
	}
}
