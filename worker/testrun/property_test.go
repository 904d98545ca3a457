package testrun

import (
	"flag"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	// The same cases each time, unless -rapid.seed says otherwise.
	_ = flag.Set("rapid.seed", "1")
	m.Run()
}

func TestTAPIsReadTheSameHoweverItArrives(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.SliceOfN(rapid.SampledFrom([]Status{Passed, Failed, Skipped}), 1, 20).Draw(t, "statuses")
		lines := map[Status]string{Passed: "ok %d - a\n", Failed: "not ok %d - b\r\n# why\n", Skipped: "ok %d # skip\n"}
		output := []byte("okay, starting\n")
		for i, status := range want {
			output = fmt.Appendf(output, lines[status], i+1)
		}
		output = fmt.Appendf(output, "1..%d", len(want))

		var reader tapReader
		for chunk := range slices.Chunk(output, rapid.IntRange(1, 40).Draw(t, "chunk")) {
			_, _ = reader.Write(chunk)
		}
		var got []Status
		for _, test := range reader.results() {
			got = append(got, test.Status)
		}
		require.Equal(t, want, got)
	})
}

func TestAReportThatIsCutShortNeverTurnsAFailureIntoAPass(t *testing.T) {
	const junit = `<testsuite><testcase classname="t.test_a" name="a"><failure message="no">no</failure></testcase></testsuite>`
	reports := []struct {
		parse  func([]byte) []Test
		report string
	}{
		{parsePytest, junit}, {parsePHPUnit, junit}, {parseAnyJUnit, junit},
		{parseNode, `{"file":"/workspace/a.test.js","titles":["a"],"passed":false}` + "\n"},
		{parseGo, `{"Action":"run","Package":"p","Test":"TestA"}` + "\n" + `{"Action":"fail","Package":"p","Test":"TestA"}` + "\n"},
	}
	for _, r := range reports {
		require.Len(t, r.parse([]byte(r.report)), 1)
		for end := range len(r.report) + 1 {
			for _, test := range r.parse([]byte(r.report[:end])) {
				require.Equal(t, Failed, test.Status, r.report[:end])
			}
		}
	}
}

func TestASelectionCoversAllThatWasAddedToIt(t *testing.T) {
	test := rapid.Custom(func(t *rapid.T) Test {
		return Test{Suite: rapid.IntRange(0, 2).Draw(t, "suite"), Key: rapid.StringMatching(`[abc]?`).Draw(t, "key")}
	})
	rapid.Check(t, func(t *rapid.T) {
		tests := rapid.SliceOf(test).Draw(t, "tests")
		selection := Selection{}.With(tests...)
		for _, test := range tests {
			require.True(t, selection.Covers(test))
			require.True(t, test.Key != "" || selection.Whole(test.Suite), "a test with no key needs its whole suite")
		}
		require.Equal(t, selection, Selection{}.With(rapid.Permutation(tests).Draw(t, "shuffled")...))
	})
}
