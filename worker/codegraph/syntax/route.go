package syntax

import (
	"regexp"
	"slices"
	"strings"

	"github.com/fixpoint-agent/fixpoint/worker/codegraph/words"
)

// AnyMethod stands for the method of a route that names none.
const AnyMethod = "ANY"

var (
	httpMethod = regexp.MustCompile(`(?i)\b(GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS)\b`)
	// inlineHandler starts a function literal, whose calls lie inside the route already.
	inlineHandler = regexp.MustCompile(`^(?:(?:async|static) *)?(?:(?:function|func|fn|lambda)\b|\(|\w+ *=>)`)
)

// appendRoute adds a route, and a call from it to the handler that it names.
func appendRoute(found []placed, route placed, method, handler string) []placed {
	path := routePath(route.Name)
	if before, after, ok := strings.Cut(path, " "); ok && httpMethod.MatchString(before) {
		method, path = before, after
	}
	methods := strings.ToUpper(strings.Join(httpMethod.FindAllString(method, -1), "|"))
	if methods == "" {
		methods = AnyMethod
	}
	route.Name = methods + " /" + strings.TrimLeft(strings.TrimSuffix(path, "$"), "^/")
	found = append(found, route)

	names := slices.DeleteFunc(slices.Collect(words.Identifiers(handler)), func(name string) bool {
		return name == "class" || name == "as_view"
	})
	if len(names) == 0 || inlineHandler.MatchString(handler) {
		return found
	}
	call := route
	call.Kind, call.Name = Call, names[len(names)-1]
	if len(names) > 1 {
		call.Of = names[len(names)-2]
	}
	return append(found, call)
}

// routePath reads a string literal, or a list of segments such as ["orders", order_id].
func routePath(literal string) string {
	if !strings.HasPrefix(literal, "[") {
		return unquote(literal)
	}
	segments := strings.Split(strings.Trim(literal, "[]"), ",")
	for i, segment := range segments {
		segment = strings.TrimSpace(segment)
		if segments[i] = unquote(segment); segments[i] == segment && segment != "" {
			segments[i] = "{" + segment + "}"
		}
	}
	return strings.Join(segments, "/")
}
