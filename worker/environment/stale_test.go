package environment_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fixpoint-agent/fixpoint/internal/testrig"
)

// backend builds the package with nothing to download.
const backend = `import zipfile
def write(folder, content):
    with zipfile.ZipFile(folder + "/cart-1-py3-none-any.whl", "w") as wheel:
        for name, text in {**content, "cart-1.dist-info/RECORD": "",
                "cart-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: cart\nVersion: 1\n",
                "cart-1.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"}.items():
            wheel.writestr(name, text)
    return "cart-1-py3-none-any.whl"
def build_wheel(folder, *_, **__): return write(folder, {"cart.py": open("src/cart.py").read()})
def build_editable(folder, *_, **__): return write(folder, {"cart.pth": "/workspace/src\n"})
`

var shop = files{
	"pyproject.toml": "[build-system]\nrequires = []\nbuild-backend = 'backend'\nbackend-path = ['.']\n", "backend.py": backend,
	"src/cart.py": "TOTAL = 'what the base says'\n", "src/price.ts": "export const price = 1\n",
	"package.json": `{"dependencies": {"tax": "file:tax"}}`, "tax/package.json": "{}",
}

func TestACopyOfTheSourceIsRefusedWithWhatToWrite(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ setup, advice string }{
		"compiled into a folder": {"mkdir dist; echo 1 >dist/bundle.js", "dist/bundle.js.*`build:`"},
		"compiled in place":      {"echo 1 >src/price.js", "src/price.js.*`build:`"},
		"copied":                 {"cp -r src staged", "staged/cart.py.*`build:`"},
		"a copied Node package":  {"mkdir node_modules; cp -r tax node_modules", "node_modules/tax.*`link:`"},
	} {
		t.Run(name, func(t *testing.T) {
			r := onBubblewrap(t)
			assert.Regexp(t, c.advice, r.refusal(t, shop, r.plan(c.setup)))
			assert.Empty(t, r.folders(t))
		})
	}
}

func TestPipMustInstallTheProjectAsEditable(t *testing.T) {
	t.Parallel()
	r := onDocker(t)
	const pip = "python3 -m pip install --user --no-index --no-build-isolation "
	assert.Regexp(t, "package cart-1.*--editable", r.refusal(t, shop, r.plan(pip+".")))

	box := open(t, r.get(t, shop, r.plan(pip+"--editable . && mkdir node_modules && ln -s ../tax node_modules")))
	assert.Equal(t, "patched\n", output(t, box, `echo "TOTAL = 'patched'" >src/cart.py; cd /; python3 -c 'import cart; print(cart.TOTAL)'`))
}

func TestAGoProgramBuiltBySetupIsRefused(t *testing.T) {
	t.Parallel()
	testrig.Programs(t, "python3")
	// This test's own binary was built from a checkout, and saves compiling one with a cold cache.
	self, err := os.Executable()
	require.NoError(t, err)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, self) }))
	defer server.Close()
	r := onBubblewrap(t)
	plan := r.plan(`cd "$GOBIN" && python3 -c 'import urllib.request as r; r.urlretrieve("` + server.URL + `", "shop")' && chmod +x shop`)
	assert.Regexp(t, "Go program shop.*`build:`", r.refusal(t, files{"go.mod": "module github.com/fixpoint-agent/fixpoint\n"}, plan))
	assert.True(t, r.get(t, files{"go.mod": "module example.com/other\n"}, plan).Installed)
}

func TestWhatSetupBuiltIsDroppedWhenThereIsABuild(t *testing.T) {
	t.Parallel()
	r := onBubblewrap(t)
	plan := r.plan("mkdir -p dist node_modules/other/dist; echo 1 | tee dist/price.js node_modules/other/dist/price.js src/_version.py")
	plan.Builds = r.step("true")
	output(t, open(t, r.get(t, shop, plan)), "test ! -e dist && test -e node_modules/other/dist/price.js && test -e src/_version.py")
}
