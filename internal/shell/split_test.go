package shell

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestStatementsEndAtSemicolonsOutsideQuotesAndComments(t *testing.T) {
	for script, want := range map[string][]statement{
		"a; b;;\n\nc":                   {{"a", 1}, {"b", 1}, {"c", 3}},
		"-- it's;\n/* ; */\na;\n-- end": {{"a", 3}},
		"a 'x;\n''y;'; b":               {{"a 'x;\n''y;'", 1}, {"b", 2}},
		"a \";\" `;`; b":                {{"a \";\" `;`", 1}, {"b", 1}},
		`a '\'; date'\'; b`:             {{`a '\'`, 1}, {`date'\'`, 1}, {"b", 1}},
		`a E'''\';'; b`:                 {{`a E'''\';'`, 1}, {"b", 1}},
		"a $$;$$ $x$ $$; $x$; b":        {{"a $$;$$ $x$ $$; $x$", 1}, {"b", 1}},
		"a $1; b$c$; d":                 {{"a $1", 1}, {"b$c$", 1}, {"d", 1}},
		"a /* /* ; */ ; */ -- ;\r\n; b": {{"a /* /* ; */ ; */ -- ;", 1}, {"b", 2}},
	} {
		var split splitter
		var got []statement
		for line := range strings.Lines(script) {
			got = append(got, split.feed(line)...)
		}
		require.Equal(t, want, append(got, split.finish()...), script)
	}
}

func TestHistoryJoinsLinesOnlyIfTheyMeanTheSame(t *testing.T) {
	require.Equal(t, []string{"SELECT 1;"}, historyEntries([]string{"SELECT", "1;"}))
	for _, lines := range [][]string{{"SELECT -- one", "1;"}, {"SELECT 'a", "b';"}} {
		require.Equal(t, lines, historyEntries(lines))
	}
}
