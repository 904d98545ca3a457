package environment

import (
	"maps"
	"strings"
)

const (
	// depsPath holds the installed dependencies. Only set-up can write there.
	depsPath = "/fixpoint/deps"
	// ScratchPath is a writable folder of the box's own.
	ScratchPath = "/fixpoint/scratch"
	// downloadsPath is on disk, unlike /tmp, and is thrown away after set-up.
	downloadsPath = "/fixpoint/downloads"
	goCacheFolder = "go-build"
)

// always points the package managers at the dependency folder.
var always = map[string]string{
	"CI":   "true",
	"PATH": depsPath + "/bin:" + depsPath + "/python/bin:" + depsPath + "/node/bin:" + depsPath + "/composer/vendor/bin",

	"PYTHONUSERBASE": depsPath + "/python", "PIP_BREAK_SYSTEM_PACKAGES": "1", "PIP_DISABLE_PIP_VERSION_CHECK": "1",
	// Python takes bytecode to be fresh when an edit keeps a file's size and second.
	"PYTHONDONTWRITEBYTECODE": "1",
	"UV_PYTHON_INSTALL_DIR":   depsPath + "/uv/python", "UV_TOOL_DIR": depsPath + "/uv/tools", "UV_LINK_MODE": "copy",
	"UV_TOOL_BIN_DIR": depsPath + "/bin", "UV_PYTHON_BIN_DIR": depsPath + "/bin",
	"POETRY_HOME": depsPath + "/poetry", "POETRY_VIRTUALENVS_PATH": depsPath + "/poetry/environments",
	"PIPX_HOME": depsPath + "/pipx", "PIPX_BIN_DIR": depsPath + "/bin",

	// Each box has its own build cache: a proof must not reuse what the model's sandbox compiled.
	"GOMODCACHE": depsPath + "/go-mod", "GOCACHE": ScratchPath + "/" + goCacheFolder,

	"npm_config_prefix": depsPath + "/node", "npm_config_update_notifier": "false", "COREPACK_HOME": depsPath + "/corepack",
	// Plug'n'Play reads its packages from the cache, which must therefore be the project's.
	"YARN_ENABLE_GLOBAL_CACHE": "false",
	"PLAYWRIGHT_BROWSERS_PATH": depsPath + "/playwright", "PUPPETEER_CACHE_DIR": depsPath + "/puppeteer",

	"COMPOSER_HOME": depsPath + "/composer",
}

var duringSetup = map[string]string{
	"GOBIN": depsPath + "/bin", "COREPACK_ENABLE_DOWNLOAD_PROMPT": "0", "PIP_NO_INPUT": "1", "GIT_TERMINAL_PROMPT": "0",
	// Some versions of npm copy a file: dependency by default.
	"npm_config_install_links": "false",

	// pip, uv, Poetry and Yarn 1 follow the first.
	"XDG_CACHE_HOME": downloadsPath, "npm_config_cache": downloadsPath + "/npm", "YARN_GLOBAL_FOLDER": downloadsPath + "/yarn-global",
	"npm_config_store_dir": downloadsPath + "/pnpm", "pnpm_config_store_dir": downloadsPath + "/pnpm",
	"COMPOSER_CACHE_DIR": downloadsPath + "/composer",
}

// offline stops the tools that would check their installation again before each run.
var offline = map[string]string{
	"UV_OFFLINE": "1", "UV_NO_SYNC": "1", "COREPACK_ENABLE_NETWORK": "0", "pnpm_config_verify_deps_before_run": "false",
	"COMPOSER_CACHE_DIR": "/tmp/composer",
}

func (e *Environment) variables(setup bool) map[string]string {
	layers := []map[string]string{always, offline, e.plan.Env}
	if setup {
		layers = []map[string]string{always, duringSetup, e.plan.Env, e.cache.Proxy, e.cache.Credentials}
	}
	env := map[string]string{}
	for _, layer := range layers {
		maps.Copy(env, layer)
	}
	env["PATH"] = strings.TrimSuffix(always["PATH"]+":"+e.plan.Env["PATH"], ":")
	return env
}
