package githubfaketest

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/gorillamux"

	"github.com/fixpoint-agent/fixpoint/internal/githubfake"
)

// descriptionPath is relative to the checkout. The file is GitHub's, and so is not kept in it.
const descriptionPath = "../shared/data/github-rest-subset.json"

// startDir is read before any test can change the working folder.
var startDir, _ = os.Getwd()

type description struct {
	router routers.Router
	// basicError is the shape of a refusal that its operation does not spell out.
	basicError *openapi3.Schema
}

var loadDescription = sync.OnceValues(func() (*description, error) {
	data, err := os.ReadFile(filepath.Join(checkoutRoot(), descriptionPath))
	if err != nil {
		return nil, err
	}
	document, err := openapi3.NewLoader().LoadFromData(data)
	if err != nil {
		return nil, fmt.Errorf("load %s: %w", descriptionPath, err)
	}
	document.Servers = openapi3.Servers{{URL: githubfake.APIPath}}
	router, err := gorillamux.NewRouter(document)
	if err != nil {
		return nil, fmt.Errorf("route %s: %w", descriptionPath, err)
	}
	return &description{router: router, basicError: document.Components.Schemas["basic-error"].Value}, nil
})

func checkoutRoot() string {
	for dir := startDir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	return startDir
}
