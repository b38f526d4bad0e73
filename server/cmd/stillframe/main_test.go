package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/stillframe-dev/stillframe/server"
)

func writeConfig(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "stillframe.yaml")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestFlagsWinOverVariablesAndVariablesOverTheFile(t *testing.T) {
	path := writeConfig(t, "memory: 1GiB\nsession-idle: 5m\ndata: from-file\ncaching: false\nmax-frames: 7\n")
	t.Setenv("STILLFRAME_SESSION_IDLE", "7m")
	t.Setenv("STILLFRAME_DATA", "from-variable")

	want := server.DefaultConfig()
	want.Memory, want.SessionIdle, want.Data, want.Caching, want.MaxFrames = 1<<30, 7*time.Minute, "from-flag", false, 7

	var byFlag, byVariable commandLine
	_, err := parse([]string{"serve", "--config", path, "--data", "from-flag"}, &byFlag)
	require.NoError(t, err)
	require.Equal(t, want, byFlag.Serve.Config)

	t.Setenv("STILLFRAME_CONFIG", path)
	_, err = parse([]string{"serve", "--data", "from-flag"}, &byVariable)
	require.NoError(t, err)
	require.Equal(t, want, byVariable.Serve.Config)
}

func TestTheServersFileIsNotReadForOtherCommands(t *testing.T) {
	t.Setenv("STILLFRAME_CONFIG", writeConfig(t, "memory: 1GiB\n"))
	_, err := parse([]string{"sql"}, &commandLine{})
	require.NoError(t, err)
}

func TestBadConfigurationIsRefusedByName(t *testing.T) {
	for text, want := range map[string]string{
		"memry: 1GiB":  `unknown key "memry"`,
		"memory: lots": "--memory",
	} {
		_, err := parse([]string{"serve", "--config", writeConfig(t, text)}, &commandLine{})
		require.ErrorContains(t, err, want)
	}
}

func TestTheGreetingFollowsTLSAndLogins(t *testing.T) {
	var plain, team strings.Builder
	greet(&plain, "host:1", false, false)
	require.Contains(t, plain.String(), "listening on grpc://host:1\n")
	require.Contains(t, plain.String(), "useEncryption=false\n")
	require.Contains(t, plain.String(), "--server host:1\n")
	greet(&team, "host:1", true, true)
	require.Contains(t, team.String(), "listening on grpc+tls://host:1\n")
	require.Contains(t, team.String(), "useEncryption=true&user=USER&password=PASSWORD\n")
	require.Contains(t, team.String(), "--server grpc+tls://host:1 --user USER\n")
}
