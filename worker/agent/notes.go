package agent

import (
	_ "embed"
	"strings"
	"text/template"
)

//go:embed notes.tmpl
var notesFile string

var notes = template.Must(template.New("notes").Parse(notesFile))

// note returns one of the things that the loop itself says to the model.
func note(name string, data any) string {
	var out strings.Builder
	if err := notes.ExecuteTemplate(&out, name, data); err != nil {
		panic("notes.tmpl: " + err.Error())
	}
	return out.String()
}
