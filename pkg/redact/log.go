package redact

import (
	"fmt"
	"log/slog"
)

// LogAttr masks secrets in a log record. It is meant for slog.HandlerOptions.ReplaceAttr.
func (r Redactor) LogAttr(_ []string, attr slog.Attr) slog.Attr {
	kind := attr.Value.Kind()
	if attr.Key != slog.LevelKey && (kind == slog.KindString || kind == slog.KindAny) {
		attr.Value = slog.StringValue(r.String(fmt.Sprint(attr.Value.Any())))
	}
	return attr
}
