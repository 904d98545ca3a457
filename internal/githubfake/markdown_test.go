package githubfake

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestMarkdown(t *testing.T) {
	for text, want := range map[string]string{
		"<details>\n<summary>a &amp; b</summary>\n\n**c**\n\n</details>": "<details>\n<summary>a &amp; b</summary>\n" +
			"<p><strong>c</strong></p>\n</details>",
		"<!-- marker -->\nshown":     "\n<p>shown</p>\n",
		"<script>\nrun()\n</script>": "&lt;script&gt;\nrun()\n&lt;/script&gt;",
		`<details ontoggle="run()">`: `&lt;details ontoggle="run()"&gt;`,
		"a <img src=x> b":            "<p>a &lt;img src=x&gt; b</p>\n",
		"`<details>`":                "<p><code>&lt;details&gt;</code></p>\n",
		"[link](javascript:run)":     "<p><a href=\"\">link</a></p>\n",
		"| n |\n|--:|":               "<table>\n<thead>\n<tr>\n<th align=\"right\">n</th>\n</tr>\n</thead>\n</table>\n",
	} {
		got, err := renderMarkdown(text)
		require.NoError(t, err)
		assert.Equal(t, want, string(got))
	}
}
