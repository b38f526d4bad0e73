package stillframe_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	stillframe "github.com/stillframe-dev/stillframe/clients/go"
)

func TestWriteAndExecute(t *testing.T) {
	ctx, session := t.Context(), open(t, dial(t, nil))
	numbers, _, err := session.Execute(ctx, "FROM range(?) AS r(id)", 5)
	require.NoError(t, err)
	target := stillframe.Target{Table: "shop.numbers", Mode: "append"}
	for version := range int64(2) {
		written, err := numbers.Write(ctx, target)
		require.NoError(t, err)
		require.Equal(t, stillframe.Written{Rows: 5, Version: &version}, written)
	}

	frame, deleted, err := session.Execute(ctx, "DELETE FROM shop.numbers WHERE id < 2")
	require.NoError(t, err)
	require.Nil(t, frame)
	require.EqualValues(t, 4, deleted)

	_, err = numbers.Write(ctx, stillframe.Target{Table: target.Table})
	require.Equal(t, "ALREADY_EXISTS", stillframe.Class(err))
}
