package main

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/term"

	stillframe "github.com/stillframe-dev/stillframe/clients/go"
	"github.com/stillframe-dev/stillframe/internal/shell"
)

type sqlCommand struct {
	Connection connection   `embed:""`
	Commands   []string     `name:"command" short:"c" sep:"none" env:"-" placeholder:"STATEMENT" help:"Run this before the files. May be repeated."`
	Format     shell.Format `enum:"table,csv,json" default:"table" help:"How to print rows: table, csv or json."`
	Files      []string     `arg:"" optional:"" name:"file" sep:"none" help:"Scripts to run in order, where - is standard input."`
}

type script struct {
	name string
	text io.Reader
}

func (c *sqlCommand) Run(ctx context.Context, out io.Writer) error {
	var scripts []script
	for _, command := range c.Commands {
		scripts = append(scripts, script{"-c", strings.NewReader(command)})
	}
	// Every file is opened first, so that a mistyped name leaves no work half done.
	stdin := script{"stdin", os.Stdin}
	for _, name := range c.Files {
		if name == "-" {
			scripts = append(scripts, stdin)
			continue
		}
		file, err := os.Open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		scripts = append(scripts, script{name, file})
	}
	if len(scripts) == 0 && (!isTerminal(os.Stdin) || !isTerminal(os.Stdout)) {
		scripts = append(scripts, stdin)
	}

	return c.Connection.inSession(ctx, func(session *stillframe.Session) error {
		sh := shell.Shell{Session: session, Format: c.Format, Out: out}
		if len(scripts) == 0 {
			home, err := os.UserHomeDir()
			if err != nil {
				return err
			}
			return sh.Interact(ctx, filepath.Join(home, ".stillframe_history"))
		}
		for _, script := range scripts {
			if err := sh.Script(ctx, script.name, script.text); err != nil {
				return err
			}
		}
		return nil
	})
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }
