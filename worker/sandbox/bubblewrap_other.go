//go:build !linux

package sandbox

func startBubblewrap(string, arguments, []string) (process, error) { return process{}, errNotLinux }
