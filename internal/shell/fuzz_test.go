package shell

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func splitScript(script string) (texts []string) {
	var split splitter
	var found []statement
	for line := range strings.Lines(script) {
		found = append(found, split.feed(line)...)
	}
	for _, one := range append(found, split.finish()...) {
		texts = append(texts, one.text)
	}
	return texts
}

func FuzzSplit(f *testing.F) {
	f.Add("a 'x;\n''y;' \";\" `;`; b E'\\';' $x$ $$; $x$ $1; /* /* ; */ ; */ c -- ;\r\n;; d")
	f.Fuzz(func(t *testing.T, script string) {
		quoted := "a '" + strings.ReplaceAll(script, "'", "''") + "'"
		require.Equal(t, []string{quoted, "b"}, splitScript(quoted+"; b"))

		for _, text := range splitScript(script) {
			require.True(t, strings.Contains(script, text) || text == "SELECT /*", "%q is not in the script", text)
			require.LessOrEqual(t, len(splitScript(text)), 1, "%q splits again", text)
		}
	})
}
