package flow

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestDiagnose(t *testing.T) {
	doc, err := parseDocument(`steps:
  - Press the "Buy" button
  - rules: Wait until page shows Not found
  - assert: page shows Not found
  - click: "#save"
  - Press the "Buy" button
`)
	require.NoError(t, err)
	// The first group has the form of flowproof's messages.
	for output, want := range map[string]string{
		"WARNING: step 2: no model\nerror: element for step 'Press the \"Buy\" button' not found: [name=Buy]":                     "missing_target at steps[0]",
		"  [PASS] s0004 #save\n  [FAIL] s0005 Press the \"Buy\" button — element did not appear within 5000ms\nFAIL: shop":        "missing_target at steps[4]",
		"error: assertion 'Wait until page shows Not found' does not hold while recording: expected 'x', page shows 'Shop\nmore'": "wrong_wait at steps[1]",
		"error: assertion 'page shows Not found' does not hold while recording: expected 'x', page shows 'Not supported'":         "assertion at steps[2]",
		"error: assertion 'Press the \"Buy\" button' does not hold while recording: another element would receive it.":            "occluded_target at steps[0]",
		"error: driver error: container anchor 'Invoice' matches 2 items - use a more specific anchor":                            "ambiguous_step",
		"error: cannot resolve step 'Do it': expected 'Press <Key>'":                                                              "ambiguous_step",
		"error: cannot resolve step 'Press F5': `F5` cannot be dispatched by the browser adapter":                                 "engine_gap",
		"error: driver error: Navigate failed: net::ERR_CONNECTION_REFUSED":                                                       "page_not_ready",

		"ok 1\nstep 4 failed: click #save\n  Timeout: <div> intercepts pointer events": "occluded_target at steps[3]",
		"starting\ntimed out after 5s": "wrong_wait",
		"something else":               "unknown",
	} {
		got, _, _ := strings.Cut(doc.diagnose(output).String(), ":")
		require.Equal(t, want, got, output)
	}
}

func TestProgressWhenTheRunnerQuotesNoStep(t *testing.T) {
	for _, c := range []struct {
		before, now string
		further     bool
	}{
		{"step 1 failed", "step 3 failed", true},
		{"step 3 failed: no such button", "step 1 failed: no such field", false},
		{"no such button", "no such field", true},
		{"no such button (12 ms)", "no such button (9 ms)", false},
	} {
		require.Equal(t, c.further, (&Failure{Message: c.now}).beyond(&Failure{Message: c.before}), c)
	}
}
