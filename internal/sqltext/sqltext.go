// Package sqltext holds SQL with gaps in it. A frame's query is written when
// the frame is defined, but what its inputs are called, and whether they are
// snapshots, is known only when it runs. A gap is a name between two NUL
// bytes, which no SQL text can hold, so users' text can never form one.
package sqltext

import (
	"strconv"
	"strings"
)

const edge = "\x00"

// Gap returns the gap with a name.
func Gap(name string) string { return edge + name + edge }

// Input returns the gap for a frame's input, as a table.
func Input(index int) string { return Gap(strconv.Itoa(index)) }

// Fill replaces each gap of text with what fill returns for its name.
func Fill(text string, fill func(name string) string) string {
	parts := strings.Split(text, edge)
	for i := 1; i < len(parts); i += 2 {
		parts[i] = fill(parts[i])
	}
	return strings.Join(parts, "")
}

// FillInputs replaces each gap of a text whose gaps are all inputs.
func FillInputs(text string, fill func(index int) string) string {
	return Fill(text, func(name string) string {
		index, _ := strconv.Atoi(name) // written by Input
		return fill(index)
	})
}
