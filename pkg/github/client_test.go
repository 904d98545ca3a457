package github_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fixpoint-agent/fixpoint/pkg/github"
)

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func getRepository(t *testing.T, apiURL string) error {
	client, err := github.Access{APIURL: apiURL, Token: "token"}.Client()
	require.NoError(t, err)
	_, _, err = client.Repositories.Get(t.Context(), "o", "r")
	return err
}

func TestTokenGoesOnlyToTheConfiguredServer(t *testing.T) {
	seen := make(chan string, 2)
	elsewhere := serve(t, func(_ http.ResponseWriter, r *http.Request) { seen <- r.Header.Get("Authorization") })
	api := serve(t, func(w http.ResponseWriter, r *http.Request) {
		seen <- r.URL.Path + " " + r.Header.Get("Authorization")
		http.Redirect(w, r, elsewhere, http.StatusFound)
	})
	require.NoError(t, getRepository(t, api+"/as/given"))
	assert.Equal(t, "/as/given/repos/o/r Bearer token", <-seen)
	assert.Empty(t, <-seen)
}

func TestOnlyALastingRefusalIsRefused(t *testing.T) {
	for _, c := range []struct {
		status     int
		retryAfter string
		refused    bool
	}{{403, "", true}, {404, "", true}, {422, "", true}, {403, "5", false}, {429, "", false}, {502, "", false}} {
		err := getRepository(t, serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", c.retryAfter)
			w.WriteHeader(c.status)
		}))
		assert.Equal(t, c.refused, github.Refused(err), "%+v", c)
	}
}
