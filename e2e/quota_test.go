package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fixpoint-agent/fixpoint/pkg/incident"
)

func TestTheDailyQuotaEndsARun(t *testing.T) {
	t.Parallel()
	w := newWorld(t, embedded, totalStory(finish, finish))
	w.serverEnv["FIXPOINT_DAILY_MAX_STEPS"] = "1"
	w.start()
	assert.Contains(t, w.awaitEnd(incident.Failed, incident.BudgetExhausted), "midnight UTC")
	assert.Len(t, w.model.Prompts(), 1)
}
