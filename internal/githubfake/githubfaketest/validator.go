package githubfaketest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"

	"github.com/fixpoint-agent/fixpoint/internal/githubfake"
)

const jsonType = "application/json"

// validator passes every exchange through unchanged, and reports those that break the description.
type validator struct {
	*description
	next http.Handler
	fail func(format string, args ...any)
}

func (v validator) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	if !strings.HasPrefix(request.URL.Path, githubfake.APIPath+"/") {
		v.next.ServeHTTP(w, request)
		return
	}
	body, err := io.ReadAll(request.Body)
	if err != nil {
		panic(http.ErrAbortHandler) // the client has gone
	}
	operation, err := v.checkRequest(request, body)
	if err != nil {
		v.fail("the request %s %s breaks GitHub's description: %v", request.Method, request.URL, err)
	}

	request.Body = io.NopCloser(bytes.NewReader(body))
	reply := httptest.NewRecorder()
	v.next.ServeHTTP(reply, request)
	if operation != nil && reply.Header().Get(githubfake.FaultHeader) == "" {
		if err := v.checkReply(operation, reply.Code, reply.Body.Bytes()); err != nil {
			v.fail("the reply to %s %s breaks GitHub's description: %v", request.Method, request.URL, err)
		}
	}
	maps.Copy(w.Header(), reply.Header())
	w.WriteHeader(reply.Code)
	_, _ = reply.Body.WriteTo(w)
}

// checkRequest returns the request's operation, if it has one, even with an error.
func (d *description) checkRequest(request *http.Request, body []byte) (*openapi3.Operation, error) {
	route, pathParameters, err := d.router.FindRoute(request)
	if err != nil {
		return nil, err
	}
	operation := route.Operation
	if operation.OperationID == "issues/add-labels" && bytes.HasPrefix(body, []byte("[")) {
		// GitHub takes the bare list that go-github sends, though its schema has only the object.
		body = fmt.Appendf(nil, `{"labels": %s}`, body)
	}
	request = request.Clone(request.Context())
	request.Body = io.NopCloser(bytes.NewReader(body))
	err = openapi3filter.ValidateRequest(request.Context(), &openapi3filter.RequestValidationInput{
		Request:    request,
		PathParams: pathParameters,
		Route:      route,
		Options:    &openapi3filter.Options{SkipSettingDefaults: true},
	})
	if err != nil {
		return operation, err
	}
	for name := range request.URL.Query() {
		if operation.Parameters.GetByInAndName(openapi3.ParameterInQuery, name) == nil {
			return operation, fmt.Errorf("unknown query parameter %q", name)
		}
	}
	if len(body) == 0 {
		return operation, nil
	}
	if operation.RequestBody == nil {
		return operation, errors.New("the operation takes no body")
	}
	return operation, checkBody(operation.RequestBody.Value.Content.Get(jsonType).Schema.Value, body)
}

func (d *description) checkReply(operation *openapi3.Operation, status int, body []byte) error {
	response := operation.Responses.Status(status)
	// GitHub answers 401 and 404 to any call, but lists them for only some.
	if response == nil && status != http.StatusUnauthorized && status != http.StatusNotFound {
		return fmt.Errorf("status %d is not described", status)
	}
	switch {
	case response != nil && response.Value.Content.Get(jsonType) != nil:
		return checkBody(response.Value.Content.Get(jsonType).Schema.Value, body)
	case status >= http.StatusBadRequest:
		return checkBody(d.basicError, body)
	case len(body) > 0:
		return fmt.Errorf("status %d has no body", status)
	}
	return nil
}

func checkBody(schema *openapi3.Schema, body []byte) error {
	var value any
	if err := json.Unmarshal(body, &value); err != nil {
		return fmt.Errorf("body: %w", err)
	}
	return checkFields("body", schema, value)
}
