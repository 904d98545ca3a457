package flow

import (
	"testing"

	"github.com/stretchr/testify/require"
)

const guarded = `url: http://127.0.0.1:8080/shop
steps:
  - Click "Buy"
  - assert: page shows Thanks
  - assert_no_egress
  - run: make seed
  - Type ${PASSWORD} into the "Password" field
  - Upload logo.png into the "Picture" field
  - when: page shows ${NAME}
    steps: [Click "Close", {assert: page shows Shop}]
  - swipe: left
  - repeat: {max: 3, steps: [Click "More"]}
`

func TestGuard(t *testing.T) {
	const allowed = ""
	for _, c := range []struct {
		index           int
		answer, refusal string
	}{
		{0, `rules: Press the "Run report" button`, allowed},
		{0, `Click "Assertions"`, allowed},
		{0, `waitFor: {text: Ready}`, allowed},
		{0, `swipe: right`, allowed},
		{0, `Go to /cart.html?user=${NAME}`, allowed},
		{0, `Go to http://127.0.0.1:8080/cart`, allowed},
		{4, `Type ${PASSWORD} into the "Passphrase" field`, allowed},
		{5, `Upload logo.png into the "Logo" field`, allowed},
		{6, "when: page shows ${NAME}\nsteps: [Click \"OK\", {assert: page shows Shop}]", allowed},
		{8, `repeat: {max: 3, steps: [Click "Next"]}`, allowed},

		{-1, `A`, "from 0 to 8"},
		{9, `A`, "from 0 to 8"},
		{0, `Click "Buy"`, "says that already"},
		{0, "", "0 YAML documents"},
		{0, "null", "cannot be empty"},
		{0, "- A\n- B", "2 steps"},
		{0, "A\n---\nB", "2 YAML documents"},
		{0, "click: [", "not valid YAML"},
		{0, "A\u2028- B", "control character"},
		{0, "&a A", "anchor"},
		{0, "Type [REDACTED]", "secret"},
		{0, "click: A\nname: other", `"name" is a kind of step`},
		{0, "steps: [A, B]", "cannot become a block"},

		{1, `assert: page shows T`, "is an assertion cannot be changed"},
		{1, `Click "Buy"`, "is an assertion cannot be changed"},
		{2, `Click "Buy"`, "is an assertion cannot be changed"},
		{0, `Assert_api: {status: 200}`, "become one that is an assertion"},
		{0, `assert_no_egress`, "become one that is an assertion"},
		{6, "when: page shows ${NAME}\nsteps: [Click \"Close\", Click \"OK\"]", "is an assertion cannot be changed"},
		{6, "when: page shows Never\nsteps: [Click \"Close\", {assert: page shows Shop}]", "keeps its settings"},
		{6, `Click "Close"`, "keeps its settings"},

		{3, `run: make other`, "runs a command cannot be changed"},
		{0, `run: make seed`, "become one that runs a command"},
		{0, `click: {evalScript: x}`, "become one that runs a command"},
		{0, `Execute make`, "become one that runs a command"},
		{0, `prompt: Tidy up`, "become one that runs a command"},
		{0, `teleport: x`, `"teleport" is a kind of step`},

		{0, `Go to http://other.test/`, "such as http://other.test"},
		{0, `Go to http://127.0.0.1:9090/`, "such as http://127.0.0.1:9090"},
		{0, `Go to http://127.0.0.1:8080@other.test/`, "@other.test"},
		{0, `Go to //other.test/`, "such as //other.test"},
		{0, `goto: other.test/cart`, "such as other.test"},
		{0, `Go to ${NAME}/cart`, "such as ${NAME}"},
		{0, `Go to javascript:go()`, "such as javascript:"},
		{8, `repeat: {max: 3, steps: ["Go to other.test"]}`, "such as other.test"},
		{5, `Upload notes.txt into the "Picture" field`, "such as notes.txt"},
		{0, `Type ${HOME}`, "variable HOME"},
		{0, `Type ${PASSWORD} into the "Search" field`, "variable PASSWORD"},
	} {
		t.Run(c.answer, func(t *testing.T) {
			_, err := replaced(guarded, c.index, c.answer)
			if c.refusal == allowed {
				require.NoError(t, err)
			} else {
				require.ErrorContains(t, err, c.refusal)
			}
		})
	}
}

func TestOnALocalPageAPathIsAFile(t *testing.T) {
	_, err := replaced("url: page.html\nsteps: [A]", 0, "Go to /home/notes")
	require.ErrorContains(t, err, "such as /home/notes")
}
