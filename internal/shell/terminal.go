package shell

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/peterh/liner"
)

const (
	prompt       = "stillframe> "
	continuation = "        ... "
)

// Interact reads statements from the process's terminal until the user leaves.
// It keeps the lines that were typed in the file at history.
func (s *Shell) Interact(ctx context.Context, history string) error {
	editor := liner.NewLiner()
	defer editor.Close()
	editor.SetCtrlCAborts(true)
	editor.SetMultiLineMode(true)
	if file, err := os.Open(history); err == nil {
		_, _ = editor.ReadHistory(file) // a damaged history is no reason not to start
		file.Close()
	}
	defer func() {
		if err := saveHistory(editor, history); err != nil {
			fmt.Fprintln(os.Stderr, "The history was not saved:", err)
		}
	}()

	_, _ = fmt.Fprintln(s.Out, "End a statement with a semicolon. Ctrl-C cancels it, and Ctrl-D leaves.")
	var split splitter
	var typed []string
	for {
		lead := prompt
		if split.open() {
			lead = continuation
		}
		line, err := editor.Prompt(lead)
		switch {
		case errors.Is(err, liner.ErrPromptAborted):
			split, typed = splitter{}, nil
			continue
		case errors.Is(err, io.EOF):
			_, err = fmt.Fprintln(s.Out)
			return err
		case err != nil:
			return err
		case !split.open() && slices.Contains([]string{"exit", "quit", `\q`}, strings.ToLower(strings.Trim(line, " ;"))):
			return nil
		}
		typed = append(typed, line)
		statements := split.feed(line + "\n")
		if !split.open() {
			for _, entry := range historyEntries(typed) {
				editor.AppendHistory(entry)
			}
			typed = nil
		}
		for _, statement := range statements {
			if err := s.run(ctx, statement.text); err != nil {
				fmt.Fprintln(os.Stderr, "Error:", err)
				break
			}
		}
	}
}

// historyEntries joins lines so that one key recalls them all, unless a comment
// or a quote would then mean something else.
func historyEntries(lines []string) []string {
	var split splitter
	for _, line := range lines {
		if split.feed(line + "\n"); split.closer != "" || strings.Contains(line, "--") {
			return lines
		}
	}
	if joined := strings.TrimSpace(strings.Join(lines, " ")); joined != "" {
		return []string{joined}
	}
	return nil
}

// saveHistory keeps the file private, since statements can hold secrets.
func saveHistory(editor *liner.State, path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = editor.WriteHistory(file)
	return errors.Join(err, file.Close())
}
