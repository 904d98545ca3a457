// Package project works out how a repository is set up and tested, from its files and .fixpoint.yml.
package project

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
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
	// Setup is nil when it is to be detected, and empty for none.
	Setup       *string           `yaml:"setup"`
	Test        string            `yaml:"test"`
	Env         map[string]string `yaml:"env"`
	Projects    []Project         `yaml:"projects"`
	Allow       []string          `yaml:"allow"`
	Block       []string          `yaml:"block"`
	MaxFiles    int               `yaml:"max_files"`
	MaxLines    int               `yaml:"max_lines"`
	MaxAttempts int               `yaml:"max_attempts"`
}

// Project is one folder with its own set-up and tests.
type Project struct {
	Path  string  `yaml:"path"`
	Setup *string `yaml:"setup"`
	Test  string  `yaml:"test"`
}

var variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// ParseConfig reads .fixpoint.yml and fills in the defaults. It refuses a key that it does not know,
// because ignoring a misspelt `block` would let through what the maintainer meant to forbid.
func ParseConfig(content string) (Config, error) {
	if len(content) > maxConfigBytes {
		return Config{}, fmt.Errorf("%s is larger than the limit of %d KB", ConfigFile, maxConfigBytes>>10)
	}
	config := Config{MaxFiles: 10, MaxLines: 500, MaxAttempts: 3}
	err := yaml.UnmarshalWithOptions([]byte(text.Decode([]byte(content))), &config, yaml.Strict())
	if located, ok := errors.AsType[yaml.Error](err); ok && located.GetToken() != nil {
		return Config{}, fmt.Errorf("%s, line %d: %s", ConfigFile, located.GetToken().Position.Line, located.GetMessage())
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
