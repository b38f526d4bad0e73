package server

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"go.yaml.in/yaml/v3"

	"github.com/stillframe-dev/stillframe/internal/spark"
)

// clusters returns the Spark clusters of the configuration file, by name.
func (c Config) clusters() (map[string]spark.Config, error) {
	if c.File == "" {
		return nil, nil
	}
	text, err := os.ReadFile(c.File)
	if err != nil {
		return nil, err
	}
	var file struct {
		Clusters map[string]spark.Config `yaml:"clusters"`
		Others   map[string]any          `yaml:",inline"`
	}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	if err := decoder.Decode(&file); err != nil && !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("%s: clusters: %w", c.File, err)
	}
	return file.Clusters, nil
}
