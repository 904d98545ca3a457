// Package project works out how a repository is set up and tested, from its files and .fixpoint.yml.
package project

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/goccy/go-yaml"

	"github.com/fixpoint-agent/fixpoint/pkg/text"
)

// ConfigFile is the name of a repository's optional settings file.
const ConfigFile = ".fixpoint.yml"

const maxConfigBytes = 64 << 10

// Config is the content of .fixpoint.yml.
type Config struct {
	Image string `yaml:"image"`
	// Setup and Lint are nil when they are to be detected, and empty for none.
	Setup *string `yaml:"setup"`
	Lint  *string `yaml:"lint"`
	// Build runs with no network, before the tests, whenever the files have changed.
	Build string `yaml:"build"`
	Test  string `yaml:"test"`

	Env map[string]string `yaml:"env"`
	// Packages are system packages to add to the image.
	Packages []string           `yaml:"packages"`
	Services map[string]Service `yaml:"services"`
	Projects []Project          `yaml:"projects"`

	Allow       []string    `yaml:"allow"`
	Block       []string    `yaml:"block"`
	MaxFiles    int         `yaml:"max_files"`
	MaxLines    int         `yaml:"max_lines"`
	MaxAttempts int         `yaml:"max_attempts"`
	PullRequest PullRequest `yaml:"pull_request"`
}

// Project is one folder with its own set-up and tests.
type Project struct {
	Path  string  `yaml:"path"`
	Image string  `yaml:"image"`
	Setup *string `yaml:"setup"`
	Lint  *string `yaml:"lint"`
	Build string  `yaml:"build"`
	Test  string  `yaml:"test"`
	// DependsOn lists the paths of the projects whose changes can break this one.
	DependsOn []string `yaml:"depends_on"`
}

// Service is a server that the tests reach on localhost.
type Service struct {
	Image string            `yaml:"image"`
	Env   map[string]string `yaml:"env"`
	// Command replaces the image's own.
	Command []string `yaml:"command"`
	// Ready is a shell command, run in the service, that succeeds once it takes requests.
	Ready string `yaml:"ready"`
}

// PullRequest shapes what is published. Branch, Title and Trailers may hold {issue} and {id}, and Title {title}.
type PullRequest struct {
	Base     string   `yaml:"base" json:"base,omitempty"`
	Branch   string   `yaml:"branch" json:"branch,omitempty"`
	Title    string   `yaml:"title" json:"title,omitempty"`
	Trailers []string `yaml:"trailers" json:"trailers,omitempty"`
	// Labels and Reviewers are nil for the defaults, and empty for none.
	Labels    *[]string `yaml:"labels" json:"labels,omitempty"`
	Reviewers *[]string `yaml:"reviewers" json:"reviewers,omitempty"`
}

var defaults = Config{MaxFiles: 10, MaxLines: 500, MaxAttempts: 3}

var variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// ParseConfig reads .fixpoint.yml and fills in the defaults. It refuses a key that it does not know,
// because ignoring a misspelt `block` would let through what the maintainer meant to forbid.
func ParseConfig(content string) (Config, error) {
	if len(content) > maxConfigBytes {
		return Config{}, fmt.Errorf("%s is larger than the limit of %d KB", ConfigFile, maxConfigBytes>>10)
	}
	config := defaults
	err := yaml.UnmarshalWithOptions([]byte(text.Decode([]byte(content))), &config, yaml.Strict())
	if located, ok := errors.AsType[yaml.Error](err); ok && located.GetToken() != nil {
		return Config{}, fmt.Errorf("%s, line %d: %s", ConfigFile, located.GetToken().Position.Line, located.GetMessage())
	}
	if reflect.ValueOf(config).IsZero() {
		config = defaults // A file with no keys is a null document, which the decoder stores as zero.
	}
	if err == nil {
		err = config.check()
	}
	if err != nil {
		return Config{}, fmt.Errorf("%s: %w", ConfigFile, err)
	}
	return config, nil
}

func (c *Config) check() error {
	if min(c.MaxFiles, c.MaxLines, c.MaxAttempts) < 1 {
		return errors.New("max_files, max_lines and max_attempts must each be at least 1")
	}
	for _, glob := range slices.Concat(c.Allow, c.Block) {
		if strings.TrimSpace(glob) == "" || !doublestar.ValidatePattern(glob) {
			return fmt.Errorf("%q under allow or block is not a valid glob", glob)
		}
	}
	for name := range c.Env {
		if !variableName.MatchString(name) {
			return fmt.Errorf("%q under env is not a valid variable name", name)
		}
	}
	for i, project := range c.Projects {
		if !filepath.IsLocal(project.Path) {
			return fmt.Errorf("project %d needs a path inside the repository", i+1)
		}
		c.Projects[i].Path = path.Clean(project.Path)
	}
	return nil
}
