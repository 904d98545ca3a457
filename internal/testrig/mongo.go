package testrig

import (
	"cmp"
	"context"
	"crypto/rand"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
)

const mongoTimeout = 30 * time.Second

// MongoURL returns a URL that names a new database, dropped when the test ends.
func MongoURL(t testing.TB) string {
	t.Helper()
	server := setting(t, envMongoURL, "MongoDB")
	database := "fixpoint_test_" + strings.ToLower(rand.Text())
	own, err := withDatabase(server, database)
	require.NoError(t, err, envMongoURL)

	client, err := mongo.Connect(options.Client().ApplyURI(own).SetTimeout(mongoTimeout))
	require.NoError(t, err, envMongoURL)
	// t.Context is already cancelled when clean-ups run.
	ctx := context.Background()
	t.Cleanup(func() { require.NoError(t, client.Disconnect(ctx)) })
	require.NoError(t, client.Ping(ctx, nil), "the MongoDB of %s does not answer", envMongoURL)
	t.Cleanup(func() { require.NoError(t, client.Database(database).Drop(ctx)) })
	return own
}

// withDatabase points a connection string at another database.
func withDatabase(server, database string) (string, error) {
	u, err := url.Parse(server)
	if err != nil {
		return "", err
	}
	// The path is also where credentials are checked, unless authSource says otherwise.
	if query := u.Query(); u.User != nil && !query.Has("authSource") {
		query.Set("authSource", cmp.Or(strings.TrimPrefix(u.Path, "/"), "admin"))
		u.RawQuery = query.Encode()
	}
	u.Path = "/" + database
	return u.String(), nil
}
