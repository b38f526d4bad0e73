package server

import (
	"fmt"
	"os"

	"go.yaml.in/yaml/v3"
)

// mounts returns the shared folders of the configuration file, by name.
func (c Config) mounts() (map[string]string, error) {
	if c.File == "" {
		return nil, nil
	}
	text, err := os.ReadFile(c.File)
	if err != nil {
		return nil, err
	}
	var file struct {
		Mounts map[string]string `yaml:"mounts"`
	}
	if err := yaml.Unmarshal(text, &file); err != nil {
		return nil, fmt.Errorf("%s: mounts are written NAME: FOLDER or NAME: URL: %w", c.File, err)
	}
	return file.Mounts, nil
}
