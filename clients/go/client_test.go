package stillframe_test

import (
	"errors"
	"log/slog"
	"os"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	stillframe "github.com/stillframe-dev/stillframe/clients/go"
	"github.com/stillframe-dev/stillframe/server"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// startServer panics on a failure, because an example has no testing.T.
func startServer(configure func(*server.Config)) (address string, stop func()) {
	data, err := os.MkdirTemp("", "stillframe")
	if err != nil {
		panic(err)
	}
	config := server.DefaultConfig()
	config.Listen, config.HTTP, config.Data = "127.0.0.1:0", "off", data
	config.Log = slog.New(slog.DiscardHandler)
	if configure != nil {
		configure(&config)
	}
	running, err := server.Start(config)
	if err != nil {
		panic(err)
	}
	return running.Addr(), func() {
		if err := errors.Join(running.Close(), os.RemoveAll(data)); err != nil {
			panic(err)
		}
	}
}

func dial(t *testing.T, configure func(*server.Config)) *stillframe.Client {
	t.Helper()
	address, stop := startServer(configure)
	t.Cleanup(stop)
	client, err := stillframe.Dial(address)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, client.Close()) })
	return client
}

func open(t *testing.T, client *stillframe.Client) *stillframe.Session {
	t.Helper()
	session, err := client.OpenSession(t.Context(), stillframe.Options{})
	require.NoError(t, err)
	t.Cleanup(session.Detach)
	return session
}

func TestKeepAlivesKeepAnIdleSession(t *testing.T) {
	const idle = 2 * time.Second
	client := dial(t, func(config *server.Config) { config.SessionIdle = idle })
	kept, detached := open(t, client), open(t, client)
	detached.Detach()
	time.Sleep(2 * idle)

	_, err := kept.Define(t.Context(), stillframe.SQL("SELECT 1", nil))
	require.NoError(t, err)
	_, err = detached.Define(t.Context(), stillframe.SQL("SELECT 1", nil))
	require.Equal(t, "SESSION_EXPIRED", stillframe.Class(err))
}

func TestErrorsKeepTheirClassAndCode(t *testing.T) {
	session := open(t, dial(t, nil))
	for _, test := range []struct {
		plan  stillframe.Plan
		class string
		code  codes.Code
	}{
		{stillframe.Read("/missing.parquet"), "PATH_NOT_FOUND", codes.NotFound},
		// This one fails after its first batches.
		{
			stillframe.SQL("SELECT if(range < 2000000, range, error('late')) FROM range(2000001)", nil),
			"QUERY_FAILED", codes.InvalidArgument,
		},
	} {
		_, err := session.Collect(t.Context(), test.plan)
		require.Equal(t, test.class, stillframe.Class(err), err)
		require.Equal(t, test.code, status.Code(err))
		require.Regexp(t, `^\[`+test.class+`\] `, err.Error())
	}
}

func TestUploadGivesBackItsRows(t *testing.T) {
	session := open(t, dial(t, nil))
	plan := stillframe.SQL("SELECT range AS n, 'row ' || range AS label FROM range(5000)", nil)
	want, err := session.Collect(t.Context(), plan)
	require.NoError(t, err)
	defer want.Release()

	batches := array.NewTableReader(want, 1000)
	defer batches.Release()
	frame, err := session.Upload(t.Context(), batches)
	require.NoError(t, err)

	got, err := session.Collect(t.Context(), frame.Plan())
	require.NoError(t, err)
	defer got.Release()
	require.EqualValues(t, 5000, got.NumRows())
	require.True(t, array.TableEqual(want, got))
}
