package local

import (
	"fmt"
	"os"
	"strings"

	"github.com/fixpoint-agent/fixpoint/pkg/failure"
	"github.com/fixpoint-agent/fixpoint/pkg/github"
	"github.com/fixpoint-agent/fixpoint/pkg/text"
	"github.com/fixpoint-agent/fixpoint/worker/llm"
)

const maxReplayMB = 32

// ReadIncident returns the text of an issue file and a log file, either of which may be unnamed.
// The issue's first line is its title. Of a long file only the parts that bear on a failure are kept.
func ReadIncident(issueFile, logFile string) (title, body string, err error) {
	if issueFile != "" {
		issue, err := readReport("--issue", issueFile)
		if err != nil {
			return "", "", err
		}
		title, body, _ = strings.Cut(issue, "\n")
		title, body = strings.TrimSpace(strings.TrimLeft(title, "# ")), strings.TrimSpace(body)
	}
	if logFile != "" {
		log, err := readReport("--log", logFile)
		if err != nil {
			return "", "", err
		}
		body = strings.TrimSpace(body + "\n\n" + github.Block("text", log))
	}
	return title, body, nil
}

func readReport(flag, name string) (string, error) {
	if strings.Contains(name, "://") {
		return "", fmt.Errorf("%s takes a file, not an address: save the text to a file first", flag)
	}
	file, err := os.Open(name)
	if err != nil {
		return "", fmt.Errorf("%s: %w", flag, err)
	}
	defer func() { _ = file.Close() }()
	_, excerpt, err := failure.Read(file)
	if err != nil {
		return "", fmt.Errorf("%s %s: %w", flag, name, err)
	}
	if excerpt = strings.TrimSpace(excerpt); excerpt == "" {
		return "", fmt.Errorf("%s %s is empty", flag, name)
	}
	return excerpt, nil
}

// ReadScript reads the file of --replay.
func ReadScript(name string) (llm.Script, error) {
	content, err := text.ReadFile(name, maxReplayMB)
	if err != nil {
		return nil, fmt.Errorf("--replay: %w", err)
	}
	script, err := llm.ParseScript(content)
	if err != nil {
		return nil, fmt.Errorf("--replay %s: %w", name, err)
	}
	return script, nil
}
