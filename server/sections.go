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

// startSections are the sections of the configuration file that are read once, at the start.
type startSections struct {
	// Mounts has a folder or a bucket's URL for each name.
	Mounts   map[string]string       `yaml:"mounts"`
	Clusters map[string]spark.Config `yaml:"clusters"`
	Others   map[string]any          `yaml:",inline"`
}

func (c Config) startSections() (file startSections, _ error) {
	if c.File == "" {
		return file, nil
	}
	text, err := os.ReadFile(c.File)
	if err != nil {
		return file, err
	}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	if err := decoder.Decode(&file); err != nil && !errors.Is(err, io.EOF) {
		return file, fmt.Errorf("%s: mounts (NAME: FOLDER or NAME: URL) or clusters: %w", c.File, err)
	}
	return file, nil
}
