package environment

import (
	"bytes"
	"encoding/base64"
	"errors"
	"io"
	"io/fs"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/fixpoint-agent/fixpoint/pkg/text"
)

// Blanking a shorter value would damage files that hold it by chance.
const minSecretBytes = 8

var (
	// harmless are the variables that go with credentials and are no secret themselves.
	harmless = regexp.MustCompile(`(?i)^GO(PRIVATE|NOPROXY|NOSUMDB|SUMDB|INSECURE|FLAGS|AUTH)$|(USER(NAME)?|HOSTS?|NO_PROXY)$`)
	address  = regexp.MustCompile(`\w+://[^\s,|"']+`)
	// Each has a secret as its last group.
	npmrcSecret = regexp.MustCompile(`(?m)(?:_authToken|_auth|_password)\s*=\s*"?([^\s"]+)`)
	netrcSecret = regexp.MustCompile(`(?:login\s+(\S+)\s+)?password\s+(\S+)`)
	jsonSecret  = regexp.MustCompile(`"([^"]+)"\s*:\s*"([^"]+)"`)
)

// Secrets lists the secret parts of the settings, in the forms in which tools repeat them.
func (s Settings) Secrets() (secrets []string) {
	login := func(user, password string) {
		secrets = append(secrets, password, url.QueryEscape(password), base64.RawStdEncoding.EncodeToString([]byte(user+":"+password)))
	}
	addresses := address.FindAllString(s.Npmrc, -1)
	for _, variables := range []map[string]string{s.Proxy, s.Credentials} {
		for name, value := range variables {
			switch found := address.FindAllString(value, -1); {
			case strings.HasPrefix(value, "{"): // COMPOSER_AUTH
				for _, match := range jsonSecret.FindAllStringSubmatch(value, -1) {
					if !harmless.MatchString(match[1]) {
						secrets = append(secrets, match[2])
					}
				}
			case len(found) > 0:
				addresses = append(addresses, found...)
			case !harmless.MatchString(name):
				secrets = append(secrets, value)
			}
		}
	}
	for _, found := range addresses {
		if parsed, err := url.Parse(found); err == nil && parsed.User != nil {
			if password, has := parsed.User.Password(); has {
				login(parsed.User.Username(), password)
			} else {
				secrets = append(secrets, parsed.User.Username())
			}
		}
	}
	for _, match := range netrcSecret.FindAllStringSubmatch(s.Netrc, -1) {
		login(match[1], match[2])
	}
	for _, match := range npmrcSecret.FindAllStringSubmatch(s.Npmrc, -1) {
		secrets = append(secrets, match[1])
	}
	slices.Sort(secrets)
	return slices.DeleteFunc(slices.Compact(secrets), func(secret string) bool { return len(secret) < minSecretBytes })
}

// writeCredentials is the start of a set-up command. $HOME is in memory, and goes with the session.
func (s Settings) writeCredentials() (script string) {
	for name, content := range map[string]string{".netrc": s.Netrc, ".npmrc": s.Npmrc} {
		if content != "" {
			script += "[ -e ~/" + name + " ] || (umask 077; printf '%s\\n' " + text.ShellWord(content) + " >~/" + name + ")\n"
		}
	}
	return script
}

// blanker overwrites secrets in files, keeping each file's length so that binary ones stay whole.
type blanker struct {
	secrets []string
	buffer  []byte
}

const blankerStride = 1 << 20

func newBlanker(secrets []string) blanker {
	// Reads overlap by more than any secret's length.
	return blanker{secrets: secrets, buffer: make([]byte, blankerStride+len(strings.Join(secrets, "")))}
}

func (b blanker) blank(root *os.Root, name string, info fs.FileInfo) error {
	if len(b.secrets) == 0 {
		return nil
	}
	file, err := root.Open(name)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	for offset := int64(0); offset < info.Size(); offset += blankerStride {
		n, err := file.ReadAt(b.buffer, offset)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		part, found := b.buffer[:n], false
		for _, secret := range b.secrets {
			if bytes.Contains(part, []byte(secret)) {
				part, found = bytes.ReplaceAll(part, []byte(secret), bytes.Repeat([]byte("x"), len(secret))), true
			}
		}
		if found {
			if err := overwrite(root, name, info, part, offset); err != nil {
				return err
			}
		}
	}
	return nil
}

func overwrite(root *os.Root, name string, info fs.FileInfo, part []byte, offset int64) error {
	if err := root.Chmod(name, 0o600); err != nil {
		return err
	}
	file, err := root.OpenFile(name, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = file.WriteAt(part, offset)
	return errors.Join(err, file.Close(), root.Chmod(name, info.Mode().Perm()|0o400), root.Chtimes(name, time.Time{}, info.ModTime()))
}
