package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fixpoint-agent/fixpoint/pkg/incident"
)

// api is the orchestrator's HTTP API, as its administrator sees it.
type api struct {
	t          *testing.T
	url, token string
}

func (a api) call(method, path string) string {
	a.t.Helper()
	request, err := http.NewRequestWithContext(bounded(a.t), method, a.url+path, nil)
	require.NoError(a.t, err)
	request.Header.Set("Authorization", "Bearer "+a.token)
	response, err := http.DefaultClient.Do(request)
	require.NoError(a.t, err)
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	require.NoError(a.t, err)
	require.Equal(a.t, http.StatusOK, response.StatusCode, "%s %s: %s", method, path, body)
	return string(body)
}

func (a api) get(path string, reply any) {
	a.t.Helper()
	require.NoError(a.t, json.Unmarshal([]byte(a.call(http.MethodGet, path)), reply))
}

// incident returns the only one.
func (a api) incident() incident.Incident {
	a.t.Helper()
	var list struct{ Incidents []incident.Incident }
	a.get("/api/incidents", &list)
	require.Len(a.t, list.Incidents, 1)
	return list.Incidents[0]
}

func (a api) incidentPath() string { return "/api/incidents/" + a.incident().ID }

func (a api) report(format string) string {
	a.t.Helper()
	return a.call(http.MethodGet, a.incidentPath()+"/report?format="+format)
}

// timeline reads every page, and requires the events to be numbered from 1 without gaps.
func (a api) timeline() (events []incident.Event) {
	a.t.Helper()
	path := a.incidentPath()
	for {
		var page struct{ Events []incident.Event }
		if a.get(fmt.Sprintf("%s/timeline?limit=20&after=%d", path, len(events)), &page); len(page.Events) == 0 {
			return events
		}
		for _, event := range page.Events {
			events = append(events, event)
			require.EqualValues(a.t, len(events), event.Seq)
		}
	}
}
