package project

import (
	"encoding/base64"
	"maps"
	"slices"
	"strings"
)

type composerManifest struct {
	Require      map[string]string
	RequireDev   map[string]string `json:"require-dev"`
	Repositories []struct{ Type, URL string }
}

// laravelKey encrypts nothing that outlives a test. It is fixed because variables are part of the cache's key.
var laravelKey = "base64:" + base64.StdEncoding.EncodeToString([]byte(strings.Repeat("fixpoint", 4)))

func detectPHP(_ *survey, f folder) unit {
	// The only official image that has Composer comes with the newest PHP.
	u := unit{image: "composer:2"}
	configuration := f.readAll("phpunit{.xml,.xml.dist,.dist.xml}")
	if !f.has("composer.json") {
		if configuration != "" {
			u.test = "phpunit"
		}
		return u
	}
	var manifest composerManifest
	f.decodeJSON("composer.json", &manifest)
	uses := func(name string) bool { return manifest.Require[name]+manifest.RequireDev[name] != "" }
	for _, repository := range manifest.Repositories {
		if repository.Type == "path" {
			u.needs = append(u.needs, f.at(".").members([]string{f.dir + "/" + repository.URL}, "composer.json")...)
		}
	}

	u.setup, u.test = "composer install --no-interaction --no-progress --ignore-platform-req=php+", "vendor/bin/phpunit"
	isPackage := func(name string) bool { return strings.Contains(name, "/") }
	switch {
	case uses("pestphp/pest"):
		u.test = "vendor/bin/pest"
	case configuration == "" && !f.has("tests/**/*Test.php"):
		u.test = ""
	case !slices.ContainsFunc(slices.Collect(maps.Keys(manifest.Require)), isPackage):
		// A library that needs no package can do with an installed PHPUnit when the registry is out of reach.
		u.setup += " || { command -v phpunit && composer dump-autoload --dev --no-interaction; }"
		u.test = `PATH="vendor/bin:$PATH" phpunit`
		if !strings.Contains(configuration, "bootstrap=") {
			u.test += " --bootstrap vendor/autoload.php"
		}
	}
	if configuration == "" && strings.Contains(u.test, "phpunit") {
		u.test += " tests"
	}
	if strings.Contains(f.read("composer.json"), `"classmap"`) {
		// A class that a patch adds is not in the map that set-up made.
		u.build = "composer dump-autoload --dev --no-interaction --no-scripts"
	}
	if f.has("artisan") {
		u.env = map[string]string{"APP_KEY": laravelKey}
		u.setup = chain("{ test -e .env || cp .env.example .env || touch .env; }", "{ "+u.setup+"; }")
	}
	for _, check := range []struct{ pkg, configuration, command string }{
		{"laravel/pint", "composer.json", "pint --test"},
		{"friendsofphp/php-cs-fixer", ".php-cs-fixer*.php", "php-cs-fixer fix --dry-run --diff --using-cache=no"},
		{"squizlabs/php_codesniffer", "{,.}phpcs.xml*", "phpcs --report=emacs"},
	} {
		if uses(check.pkg) && f.has(check.configuration) {
			u.lints = append(u.lints, "vendor/bin/"+check.command)
		}
	}
	return u
}
