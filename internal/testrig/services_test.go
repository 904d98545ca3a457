package testrig

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
)

func TestMongoDatabaseIsPrivateAndDropped(t *testing.T) {
	outer := MongoURL(t)
	client, err := mongo.Connect(options.Client().ApplyURI(outer))
	require.NoError(t, err)
	defer func() { require.NoError(t, client.Disconnect(t.Context())) }()

	var name string
	t.Run("inner", func(t *testing.T) {
		inner := MongoURL(t)
		require.NotEqual(t, outer, inner)
		name, _, _ = strings.Cut(inner[strings.LastIndex(inner, "/")+1:], "?")
		require.NoError(t, client.Database(name).CreateCollection(t.Context(), "things"))
	})

	names, err := client.ListDatabaseNames(t.Context(), bson.D{})
	require.NoError(t, err)
	require.NotContains(t, names, name)
}

func TestWithDatabaseKeepsWhereCredentialsAreChecked(t *testing.T) {
	for server, want := range map[string]string{
		"mongodb://h:1":                    "mongodb://h:1/db",
		"mongodb://h:1/old?tls=true":       "mongodb://h:1/db?tls=true",
		"mongodb://u:p@h":                  "mongodb://u:p@h/db?authSource=admin",
		"mongodb://u:p@h/old":              "mongodb://u:p@h/db?authSource=old",
		"mongodb://u:p@h/old?authSource=x": "mongodb://u:p@h/db?authSource=x",
	} {
		got, err := withDatabase(server, "db")
		require.NoError(t, err)
		require.Equal(t, want, got)
	}
}

func TestRedisIsPrivateAndStopped(t *testing.T) {
	connect := func(url string) *redis.Client {
		opts, err := redis.ParseURL(url)
		require.NoError(t, err)
		opts.MaxRetries, opts.DialerRetries = -1, 1
		client := redis.NewClient(opts)
		t.Cleanup(func() { _ = client.Close() })
		return client
	}
	outer := connect(RedisURL(t))
	require.NoError(t, outer.Set(t.Context(), "key", "value", 0).Err())

	var inner *redis.Client
	t.Run("inner", func(t *testing.T) {
		inner = connect(RedisURL(t))
		require.ErrorIs(t, inner.Get(t.Context(), "key").Err(), redis.Nil)
	})

	require.Error(t, inner.Ping(t.Context()).Err())
	require.NoError(t, outer.Ping(t.Context()).Err())
}

func TestImageHasEveryToolchain(t *testing.T) {
	image := Image(t)
	Programs(t, "docker")
	const script = `python3 -m pytest --version; python3 -m pip --version; python3 -c 'import ensurepip'
		node --version; npm --version; php --version; phpunit --version
		git --version; make --version; go list fmt; test -s /etc/ssl/certs/ca-certificates.crt`
	out, err := exec.Command("docker", "--host", DockerHost(t), "run", "--rm", "--network", "none",
		"--user", "1000", "--env", "HOME=/tmp", image, "sh", "-exc", script).CombinedOutput()
	require.NoError(t, err, "%s", out)
}
