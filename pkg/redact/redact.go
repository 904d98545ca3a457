// Package redact removes secrets from text before it reaches a model, the store, a log or GitHub.
package redact

import (
	"cmp"
	"encoding/base64"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/zricethezav/gitleaks/v8/detect"
)

// Mask stands where a secret was.
const Mask = "[REDACTED]"

// Masking a shorter value, such as the dummy key of a local model server, would shred ordinary text.
const minSecretLength = 8

// Redactor masks the secrets that it was given and whatever looks like one. Its zero value knows none.
type Redactor struct {
	secrets []string
}

// New returns a Redactor that knows the given secrets.
func New(secrets ...string) Redactor { return Redactor{}.With(secrets...) }

// With returns a Redactor that knows more secrets.
func (r Redactor) With(secrets ...string) Redactor {
	known := slices.Clone(r.secrets)
	for _, secret := range secrets {
		if len(secret) >= minSecretLength {
			known = append(known, secret, encode(secret), encode("x-access-token:"+secret))
		}
	}
	// Longest first, so that a secret that contains another goes whole.
	slices.SortFunc(known, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	return Redactor{secrets: known}
}

func encode(text string) string { return base64.RawStdEncoding.EncodeToString([]byte(text)) }

// String returns text with every secret masked and its lines where they were.
// It scans about 2 MB a second, so cut long output down first.
func (r Redactor) String(text string) string {
	for _, finding := range r.Find("", text) {
		text = strings.ReplaceAll(text, finding.Secret, Mask+strings.Repeat("\n", strings.Count(finding.Secret, "\n")))
	}
	return text
}

// Finding is one secret in a text.
type Finding struct {
	Rule   string
	Secret string
}

// gitleaks takes installation tokens to be 40 characters long, which the newer ones are not.
var longInstallationToken = regexp.MustCompile(`ghs_\d+_[\w.-]{20,}`)

var detector = sync.OnceValue(func() *detect.Detector {
	d, err := detect.NewDetectorDefaultConfig()
	if err != nil {
		panic("the rules built into gitleaks do not load: " + err.Error())
	}
	// The text is untrusted, so it does not get to exempt itself.
	d.IgnoreGitleaksAllow = true
	return d
})

// Find lists the secrets in text. The path, which may be empty, is the file that text belongs to.
func (r Redactor) Find(path, text string) []Finding {
	var found []Finding
	for _, secret := range r.secrets {
		if strings.Contains(text, secret) {
			found = append(found, Finding{Rule: "configured-secret", Secret: secret})
		}
	}
	for _, token := range longInstallationToken.FindAllString(text, -1) {
		found = append(found, Finding{Rule: "github-app-token", Secret: token})
	}
	//nolint:staticcheck // Version 8 of gitleaks takes a path only through this deprecated type.
	for _, leak := range detector().Detect(detect.Fragment{Raw: text, FilePath: path}) {
		if leak.Secret != "" {
			found = append(found, Finding{Rule: leak.RuleID, Secret: leak.Secret})
		}
	}
	return found
}

// Each masks many short texts in place, at the cost of one scan when they hold no secret.
func (r Redactor) Each(texts ...*string) {
	var all strings.Builder
	for _, text := range texts {
		all.WriteString(*text + "\n")
	}
	found := r.Find("", all.String())
	for _, text := range texts {
		if slices.ContainsFunc(found, func(f Finding) bool { return strings.Contains(*text, f.Secret) }) {
			*text = r.String(*text)
		}
	}
}
