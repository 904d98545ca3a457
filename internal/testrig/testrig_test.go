package testrig

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
)

// spy records how a helper ended a test.
type spy struct {
	testing.TB
	ending string
}

func (s *spy) Skip(...any)  { s.ending = "skip"; runtime.Goexit() }
func (s *spy) Fatal(...any) { s.ending = "fail"; runtime.Goexit() }

func ending(t *testing.T, helper func(testing.TB)) string {
	s := &spy{TB: t}
	done := make(chan struct{})
	go func() {
		defer close(done)
		helper(s)
	}()
	<-done
	return s.ending
}

func TestMissingServiceSkipsLoudlyOrFailsInCI(t *testing.T) {
	for lacks, helper := range map[string]func(testing.TB){
		envMongoURL:    func(t testing.TB) { MongoURL(t) },
		envDockerHost:  func(t testing.TB) { Image(t) },
		envCompose:     func(t testing.TB) { Compose(t) },
		"redis-server": func(t testing.TB) { RedisURL(t) },
		"bwrap":        Bubblewrap,
	} {
		t.Run(lacks, func(t *testing.T) {
			for _, name := range []string{"PATH", "CI", envMongoURL, envRedisImage, envDockerHost, envCompose} {
				t.Setenv(name, "")
			}
			log := filepath.Join(t.TempDir(), "skips")
			t.Setenv(envSkipLog, log)

			require.Equal(t, "skip", ending(t, helper))
			logged, err := os.ReadFile(log)
			require.NoError(t, err)
			require.Contains(t, string(logged), t.Name()+": ")
			require.Contains(t, string(logged), lacks+" is not")

			t.Setenv("CI", "true")
			require.Equal(t, "fail", ending(t, helper))
		})
	}
}

func TestMissingSharedDataSkipsEvenInCI(t *testing.T) {
	t.Setenv("CI", "true")
	t.Setenv(envSkipLog, "")
	require.Equal(t, "skip", ending(t, func(t testing.TB) { SharedData(t, "no-such-file") }))
}
