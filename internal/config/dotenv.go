package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/joho/godotenv"

	"github.com/fixpoint-agent/fixpoint/pkg/text"
)

// DropEmpty unsets every empty variable, so that `NAME=` in a Compose or .env file means "not set".
func DropEmpty() {
	for _, variable := range os.Environ() {
		if name, value, _ := strings.Cut(variable, "="); value == "" {
			_ = os.Unsetenv(name)
		}
	}
}

// LoadDotenv sets the variables of a .env file that are not set already. A missing file is no error.
func LoadDotenv(name string) error {
	content, err := text.ReadFile(name, 1)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	variables, err := godotenv.Unmarshal(content)
	if _, nameless := variables[""]; err != nil || nameless {
		// The library's message quotes the rest of the file, secrets and all.
		return fmt.Errorf("%s, line %d: write NAME=value, and close every quote", name, firstBadLine(content))
	}
	for key, value := range variables {
		if value != "" && os.Getenv(key) == "" {
			if err := os.Setenv(key, value); err != nil {
				return fmt.Errorf("%s: %q is not a valid setting", name, key)
			}
		}
	}
	return nil
}

func firstBadLine(content string) (number int) {
	for line := range strings.Lines(content) {
		number++
		if _, err := godotenv.Unmarshal(strings.TrimSuffix(line, "\n") + "\n"); err != nil {
			break
		}
	}
	return number
}
