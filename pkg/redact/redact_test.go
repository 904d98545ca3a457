package redact_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fixpoint-agent/fixpoint/pkg/redact"
)

// noise is made at run time, so that no scanner takes this file for a leak.
func noise(length int) string { return fmt.Sprintf("%x", sha256.Sum256([]byte("noise")))[:length] }

func TestSecretsAreMasked(t *testing.T) {
	const known = "plain words"
	redactor := redact.New(known)
	for name, secret := range map[string]string{
		"configured":               known,
		"configured, as git sends": base64.RawStdEncoding.EncodeToString([]byte("x-access-token:" + known)),
		"personal token":           "ghp_" + noise(36),
		"long installation token":  "ghs_12345_" + noise(30) + "." + noise(50) + "." + noise(40),
	} {
		assert.Equal(t, "it was [REDACTED] # gitleaks:allow", redactor.String("it was "+secret+" # gitleaks:allow"), name)
	}
}

func TestAKeyKeepsItsLineCount(t *testing.T) {
	key := "-----BEGIN PRIVATE" + " KEY-----\n" + noise(64) + "\n" + noise(60) + "\n-----END PRIVATE" + " KEY-----"
	masked := redact.New().String("a\n" + key + "\nb")
	assert.NotContains(t, masked, noise(20))
	assert.Equal(t, 5, strings.Count(masked, "\n"))
}

func TestOrdinaryTextIsLeftAlone(t *testing.T) {
	const text = "none of the tokens in commit 3a58428aa5c399cf5aa12c8663aea1fb1f515254 changed"
	assert.Equal(t, text, redact.New("none", "").String(text))
}

func TestLogsAreMasked(t *testing.T) {
	var out bytes.Buffer
	logger := slog.New(slog.NewJSONHandler(&out, &slog.HandlerOptions{ReplaceAttr: redact.New("plain words").LogAttr}))
	logger.With("a", "plain words").Info("said plain words", "error", errors.New("bad plain words"), "n", 3)
	assert.Contains(t, out.String(), `"level":"INFO","msg":"said [REDACTED]","a":"[REDACTED]","error":"bad [REDACTED]","n":3`)
}

func TestEachMasksOnlyTheTextsThatHoldASecret(t *testing.T) {
	plain, secret := "test_login[guest]", "test_login[ghp_"+noise(36)+"]"
	redact.New().Each(&plain, &secret)
	assert.Equal(t, []string{"test_login[guest]", "test_login[[REDACTED]]"}, []string{plain, secret})
}
