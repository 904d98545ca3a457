package testrig

import "testing"

// DockerHost returns the address of the rig's Docker engine, as DOCKER_HOST takes it.
// Other tests use the engine at the same time.
func DockerHost(t testing.TB) string {
	t.Helper()
	return setting(t, envDockerHost, "Docker engine")
}

// Image names an image on that engine with python3 (pytest, venv, pip), node,
// npm, php, phpunit, git, make and go.
func Image(t testing.TB) string {
	t.Helper()
	DockerHost(t)
	return setting(t, envImage, "test image")
}

// Compose returns the path of a Compose program, version 2 or later, that is
// run by itself and not as `docker compose`. `make test-compose` provides it.
func Compose(t testing.TB) string {
	t.Helper()
	return setting(t, envCompose, "Compose")
}
