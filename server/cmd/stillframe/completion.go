package main

import (
	"io"
)

// completeArg is the first argument when a shell asks what could come next. The line is in COMP_LINE.
const completeArg = "__complete"

// completionScripts fall back on the names of files when the program suggests nothing.
var completionScripts = map[string]string{
	"bash": `complete -o default -C 'stillframe ` + completeArg + `' stillframe
`,
	"zsh": `#compdef stillframe
_stillframe() {
	local -a found
	found=(${(f)"$(COMP_LINE="${words[1,CURRENT]}" stillframe ` + completeArg + `)"})
	compadd -a found || _files
}
if [[ $funcstack[1] == _stillframe ]]; then _stillframe; else compdef _stillframe stillframe; fi
`,
	"fish": `complete -c stillframe -a '(COMP_LINE=(commandline -cp) stillframe ` + completeArg + `)'
`,
}

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"One of ${enum}."`
}

func (c *completionCommand) Run(out io.Writer) error {
	_, err := io.WriteString(out, completionScripts[c.Shell])
	return err
}
