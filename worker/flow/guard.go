package flow

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
)

// The runner executes a step on the host, so these rules stand where the sandbox would.
var (
	// commandWord is a word in a key whose value is code, or orders for an agent that has tools.
	commandWord = regexp.MustCompile(`(^|_)(run|exec|execute|shell|sh|bash|powershell|cmd|command|script|eval|evaluate|js|javascript|python|` +
		`sql|spawn|launch|include|import|uses|prompt|conversation)s?(_|$)`)
	commandSentence = regexp.MustCompile(`(?i)^\s*(run|exec|execute|shell|eval|evaluate|spawn|launch)\b`)
	// pageAction is a kind of step that may be new to a flow.
	pageAction = regexp.MustCompile(`^(rules|(double_|right_)?click|tap|press|type|fill|clear|select|check|uncheck|hover|focus|scroll(_to|_into_view)?|` +
		`wait(_for|_until)?(_text|_selector|_element|_visible)?|sleep|reload|go_?to|navigate|visit|timeout(_ms|_seconds)?|within)$`)
	wordBreak = regexp.MustCompile(`([a-z])([A-Z])|[ .-]`)
)

// snake spells runScript and run-script as run_script.
func snake(key string) string { return strings.ToLower(wordBreak.ReplaceAllString(key, "${1}_${2}")) }

// admit returns why a step may not take the place of another in this flow, or nil.
func (d *document) admit(old, step any) error {
	if reflect.DeepEqual(old, step) {
		return nil
	}
	oldSettings, oldInner := splitBlock(old)
	settings, inner := splitBlock(step)
	if oldInner != nil || inner != nil {
		// A block's condition or values decide whether its assertions run at all.
		if len(inner) != len(oldInner) || !reflect.DeepEqual(settings, oldSettings) {
			return errors.New("a block of steps keeps its settings and its number of steps, and a single step cannot become a block")
		}
		var refusals []error
		for i := range inner {
			refusals = append(refusals, d.admit(oldInner[i], inner[i]))
		}
		return errors.Join(refusals...)
	}
	if reason := locked(old); reason != "" {
		return fmt.Errorf("a step that %s cannot be changed or removed", reason)
	}
	if reason := locked(step); reason != "" {
		return fmt.Errorf("a step cannot become one that %s", reason)
	}
	for _, kind := range kinds(step) {
		if !pageAction.MatchString(snake(kind)) && !uses(d.steps, kind) {
			return fmt.Errorf("%q is a kind of step that this flow does not use; if it was meant as a sentence, put the sentence in quotes", kind)
		}
	}
	return d.withinReach(old, step)
}

// locked says what a single step does that puts it beyond repair, or returns "".
func locked(step any) string {
	if asserts(step) {
		return "is an assertion"
	}
	reason := ""
	walk("", step, func(key, text string) {
		if commandWord.MatchString(snake(key)) || isSentence(key) && commandSentence.MatchString(text) {
			reason = "runs a command"
		}
	})
	return reason
}

// asserts reports whether a step is an assertion or holds one. Some, like assert_no_egress, are a bare word.
func asserts(step any) (found bool) {
	walk("", step, func(key, text string) {
		if isSentence(key) {
			key = strings.TrimSpace(text)
		}
		found = found || strings.HasPrefix(strings.ToLower(key), "assert")
	})
	return found
}

// isSentence reports whether a string under this key is a whole step.
func isSentence(key string) bool { return key == "" || key == "rules" || key == stepsKey }

// replaceable reports whether a step, or any step of a block, is open to repair.
func replaceable(step any) bool {
	if _, inner := splitBlock(step); inner != nil {
		return slices.ContainsFunc(inner, replaceable)
	}
	return locked(step) == ""
}

// splitBlock takes apart a step such as `when:` or `repeat:`. For a single step, inner is nil.
func splitBlock(step any) (settings map[string]any, inner []any) {
	fields, _ := step.(map[string]any)
	settings = maps.Clone(fields)
	if inner, ok := fields[stepsKey].([]any); ok {
		delete(settings, stepsKey)
		return settings, inner
	}
	for _, key := range kinds(step) {
		if rest, inner := splitBlock(fields[key]); inner != nil {
			settings[key] = rest
			return settings, inner
		}
	}
	return nil, nil
}

func kinds(step any) []string {
	fields, _ := step.(map[string]any)
	return slices.Sorted(maps.Keys(fields))
}

func uses(steps []any, kind string) bool {
	return slices.ContainsFunc(steps, func(step any) bool {
		if _, inner := splitBlock(step); inner != nil {
			return uses(inner, kind)
		}
		return slices.Contains(kinds(step), kind)
	})
}
