package project

import (
	"regexp"
	"strings"

	"github.com/Masterminds/semver/v3"
)

// pinned returns the first submatch of version in the nearest version file, or in the tool's line of .tool-versions.
func pinned(f folder, files, tool string, version *regexp.Regexp) string {
	for _, above := range f.upwards() {
		pin := above.readAll(files)
		if _, line, found := strings.Cut("\n"+above.read(".tool-versions"), "\n"+tool+" "); found && pin == "" {
			pin, _, _ = strings.Cut(line, "\n")
		}
		if found := version.FindStringSubmatch(pin); found != nil {
			return found[1]
		}
	}
	return ""
}

// Python's operators, in the terms of semantic versioning. `~=3.9` allows 3.10, and `~=3.9.1` does not.
var (
	compatiblePatch = regexp.MustCompile(`~=\s*(\d+\.\d+\.\d+)`)
	pythonOperators = strings.NewReplacer("~=", "^", "===", "=", "==", "=")
)

// allowed returns the first of the release lines that a constraint admits, or else the first of all.
func allowed(constraint string, lines ...string) string {
	parsed, err := semver.NewConstraint(pythonOperators.Replace(compatiblePatch.ReplaceAllString(constraint, "~$1")))
	if err != nil {
		return lines[0]
	}
	for _, line := range lines {
		if parsed.Check(semver.MustParse(line + ".999")) {
			return line
		}
	}
	for _, line := range lines {
		if strings.HasPrefix(strings.TrimLeft(constraint, "=v "), line+".") {
			return line // One exact release.
		}
	}
	return lines[0]
}
