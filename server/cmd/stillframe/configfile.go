package main

import (
	"fmt"
	"os"
	"slices"

	"github.com/alecthomas/kong"
	"go.yaml.in/yaml/v3"

	"github.com/stillframe-dev/stillframe/server"
)

// configFile is the flag that names a configuration file. A flag wins over a
// variable, and a variable over the file.
type configFile string

// BeforeResolve is called by kong before it looks for the values of absent flags.
func (configFile) BeforeResolve(command *kong.Context, flag *kong.Path) error {
	if command.Command() != "serve" { // kong calls it for every command when STILLFRAME_CONFIG is set
		return nil
	}
	path := string(command.FlagValue(flag.Flag).(configFile))
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var nodes map[string]yaml.Node
	if err := yaml.Unmarshal(text, &nodes); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	values := map[string]string{}
	for key, node := range nodes {
		if server.IsSection(key) {
			continue
		}
		if !slices.ContainsFunc(command.Flags(), func(flag *kong.Flag) bool { return flag.Name == key }) {
			return fmt.Errorf("%s: unknown key %q: the keys are the flags of stillframe serve --help, and sections such as users", path, key)
		}
		var value string
		if err := node.Decode(&value); err != nil {
			return fmt.Errorf("%s: %s: %w", path, key, err)
		}
		values[key] = value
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
