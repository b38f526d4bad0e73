package main

import (
	"fmt"
	"os"
	"slices"

	"github.com/alecthomas/kong"
	"go.yaml.in/yaml/v3"
)

// configFile is the flag that names a configuration file. A flag wins over a
// variable, and a variable over the file.
type configFile string

// BeforeResolve is called by kong before it looks for the values of absent flags.
func (configFile) BeforeResolve(command *kong.Context, flag *kong.Path) error {
	path := string(command.FlagValue(flag.Flag).(configFile))
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var values map[string]string
	if err := yaml.Unmarshal(text, &values); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	for key := range values {
		if !slices.ContainsFunc(command.Flags(), func(flag *kong.Flag) bool { return flag.Name == key }) {
			return fmt.Errorf("%s: unknown key %q: the keys are the flags of stillframe serve --help", path, key)
		}
	}
	command.AddResolver(kong.ResolverFunc(func(_ *kong.Context, _ *kong.Path, flag *kong.Flag) (any, error) {
		value, inFile := values[flag.Name]
		if !inFile || slices.ContainsFunc(flag.Envs, func(name string) bool { return os.Getenv(name) != "" }) {
			return nil, nil
		}
		return value, nil
	}))
	return nil
}
