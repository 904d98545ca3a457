package flow

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var (
	// An origin includes its port and any user name, so that neither can be added to a known one.
	origin     = regexp.MustCompile(`(?i)\b(javascript|data|file):\S+|\b[a-z][a-z0-9+.-]*:[/\\]{2}[^/\s]*`)
	navigation = regexp.MustCompile(`(?is)^\s*(?:(?:go|navigate|browse)\s+to|goto|visit|open|load)\s+(.*)`)
	addressKey = regexp.MustCompile(`(^|_)(go_?to|navigate|visit|open|url|uri|href|host|request|get|post)(_|$)`)
	hostLike   = regexp.MustCompile(`(?i)^[/\\]{2}[^/]*|^[^/]*([.:@$\\]|localhost|^\d{4})[^/]*`)
	upload     = regexp.MustCompile(`(?is)^\s*(?:upload|attach)\s+(?:(.*)\s+into\s|(.*))`)
	fileKey    = regexp.MustCompile(`(^|_)(upload|attach|file|path)s?(_|$)`)
	variable   = regexp.MustCompile(`\$\{([^}]*)\}|\$([A-Za-z_]\w*)`)
	secretName = regexp.MustCompile(`(?i)pass|pwd|secret|token|key|credential|auth`)
	servedPage = regexp.MustCompile(`(?i)^(https?:|\$|$)`)
)

const punctuation = `"'(),;`

// withinReach refuses a step that names an address, a file or a variable that is new to the flow.
func (d *document) withinReach(old, step any) error {
	known := d.places(d.fields)
	for _, place := range d.places(step) {
		if !slices.Contains(known, place) {
			return fmt.Errorf("a step cannot name an address or a file that the flow does not, such as %s", place)
		}
	}
	inFlow, inStep := variables(d.fields), variables(old)
	for _, name := range variables(step) {
		if !slices.Contains(inStep, name) && (secretName.MatchString(name) || !slices.Contains(inFlow, name)) {
			return fmt.Errorf("a step cannot read the variable %s, which is new to the flow or holds a secret of another step", name)
		}
	}
	return nil
}

// places lists the origins that a value goes to and the files that it reads.
func (d *document) places(value any) (found []string) {
	// Where the page is a local file, every path is one too.
	url, _ := d.fields["url"].(string)
	pathsAreFiles := !servedPage.MatchString(url)

	walk("", value, func(key, text string) {
		for _, address := range origin.FindAllString(text, -1) {
			found = append(found, strings.ToLower(strings.TrimRight(address, punctuation)))
		}
		if match := upload.FindStringSubmatch(text); match != nil && isSentence(key) {
			found = append(found, match[1]+match[2])
		} else if text != "" && fileKey.MatchString(snake(key)) {
			found = append(found, text)
		}
		for word := range strings.FieldsSeq(destination(key, text)) {
			word = strings.Trim(word, punctuation)
			if pathsAreFiles {
				found = append(found, word)
			} else if host := hostLike.FindString(strings.TrimSuffix(word, ".")); host != "" && !startsWithOrigin(word) {
				found = append(found, host)
			}
		}
	})
	return found
}

func startsWithOrigin(word string) bool {
	at := origin.FindStringIndex(word)
	return at != nil && at[0] == 0
}

// destination returns the part of a text that says where to go, if any.
func destination(key, text string) string {
	if addressKey.MatchString(snake(key)) {
		return text
	}
	if match := navigation.FindStringSubmatch(text); match != nil && isSentence(key) {
		return match[1]
	}
	return ""
}

// variables lists the names that a value reads as ${NAME} or $NAME.
func variables(value any) (names []string) {
	walk("", value, func(key, text string) {
		for _, match := range variable.FindAllStringSubmatch(key+" "+text, -1) {
			names = append(names, match[1]+match[2])
		}
	})
	return names
}
