// Package gate decides which patches may exist, and how risky one is.
package gate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/fixpoint-agent/fixpoint/pkg/redact"
	"github.com/fixpoint-agent/fixpoint/worker/project"
	"github.com/fixpoint-agent/fixpoint/worker/workspace"
)

const maxAddedBytes = 512 << 10

// alwaysBlocked holds whatever `allow` says.
var alwaysBlocked = []struct {
	why   string
	globs []string
}{
	{"it may hold secrets", []string{
		".env*", "*.pem", "*.key", "*.p12", "*.pfx", "*.jks", "*.keystore", "id_{rsa,dsa,ecdsa,ed25519}*", ".ssh", ".aws",
		".netrc", ".npmrc", ".pypirc", ".git-credentials", ".htpasswd", "{credentials,secrets}.{json,yml,yaml,toml,ini,xml}", "credentials.yml.enc",
	}},
	{"it belongs to git", []string{".git", ".gitmodules"}},
	{"workflows run with the repository's secrets", []string{".github/workflows"}},
	{"it holds the rules for this repair", []string{project.ConfigFile}},
	{"it is vendored code", []string{"vendor", "node_modules", "third_party"}},
}

const deployFolder = "deploy"

// Gate applies one repository's rules.
type Gate struct {
	Config   project.Config
	Redactor redact.Redactor
}

// Refusal says which rule a patch breaks.
type Refusal struct{ Reason string }

func (r *Refusal) Error() string { return r.Reason }

func refusef(format string, args ...any) error { return &Refusal{Reason: fmt.Sprintf(format, args...)} }

// Check returns a *Refusal for a patch that breaks a rule. The patch's paths are already resolved.
func (g Gate) Check(patch workspace.Patch) error {
	size := 0
	for _, change := range patch {
		if why := g.blocked(change.Path); why != "" {
			return refusef("%s may not be changed: %s", change.Path, why)
		}
		size += len(change.Added())
	}
	switch added, removed := patch.Lines(); {
	case len(patch) > g.Config.MaxFiles:
		return refusef("the patch would change %d files, and the limit (max_files) is %d", len(patch), g.Config.MaxFiles)
	case added+removed > g.Config.MaxLines:
		return refusef("the patch would change %d lines, and the limit (max_lines) is %d", added+removed, g.Config.MaxLines)
	case size > maxAddedBytes:
		return refusef("the patch would add more than the limit of %d KB", maxAddedBytes>>10)
	}
	for _, change := range patch {
		if found := g.secrets(change); len(found) > 0 {
			return refusef("a line added to %s looks like a secret (%s)", change.Path, found[0].Rule)
		}
		if strings.Contains(change.Added(), redact.Mask) && g.Redactor.String(change.Before) != change.Before {
			return refusef("%s in %s stands for text that was hidden from you; leave those lines alone", redact.Mask, change.Path)
		}
	}
	return nil
}

func (g Gate) secrets(change workspace.Change) []redact.Finding {
	// gitleaks passes over lock files and the like, because their hashes set off its generic rule.
	specific := slices.DeleteFunc(g.Redactor.Find("", change.Added()), func(f redact.Finding) bool { return f.Rule == "generic-api-key" })
	return append(specific, g.Redactor.Find(change.Path, change.Added())...)
}

func (g Gate) blocked(name string) (why string) {
	// Without regard to case, as some of the machines that check the branch out will see it.
	lower := strings.ToLower(name)
	for _, rule := range alwaysBlocked {
		if matchAny(rule.globs, lower) {
			return rule.why
		}
	}
	for _, glob := range g.Config.Block {
		if matchAny([]string{strings.ToLower(glob)}, lower) {
			return "`block` in " + project.ConfigFile + " lists " + glob
		}
	}
	if len(g.Config.Allow) > 0 && !matchAny(g.Config.Allow, name) {
		return "`allow` in " + project.ConfigFile + " lists only " + strings.Join(g.Config.Allow, ", ")
	}
	namesDeploy := func(glob string) bool { return strings.Contains(glob, deployFolder) && matchAny([]string{glob}, name) }
	if strings.HasPrefix(lower, deployFolder+"/") && !slices.ContainsFunc(g.Config.Allow, namesDeploy) {
		return "deploy/ is blocked unless `allow` in " + project.ConfigFile + " names it"
	}
	return ""
}

// matchAny reads globs as .gitignore does: one with no inner slash matches at any depth, and a
// folder stands for all that is in it.
func matchAny(globs []string, name string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		glob = strings.TrimSuffix(glob, "/")
		if !strings.Contains(glob, "/") {
			glob = "**/" + glob
		}
		glob = strings.TrimPrefix(strings.TrimPrefix(glob, "./"), "/")
		return doublestar.MatchUnvalidated(glob, name) || doublestar.MatchUnvalidated(glob+"/**", name)
	})
}
