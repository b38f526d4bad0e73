package stillframe_test

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	stillframe "github.com/stillframe-dev/stillframe/clients/go"
)

func TestParametersKeepTheirTypes(t *testing.T) {
	ctx, session := t.Context(), open(t, dial(t, nil))
	noon := time.Date(2026, 1, 2, 12, 0, 0, 5000, time.FixedZone("", 3600))
	for want, value := range map[string]any{
		"unhex('00ff5c')":     []byte{0, 0xff, '\\'},
		"[unhex('01')]":       [][]byte{{1}},
		"NULL":                []byte(nil),
		"2::DOUBLE":           2.0,
		"'inf'::DOUBLE":       math.Inf(1),
		"'-inf'::DOUBLE":      math.Inf(-1),
		"'nan'::DOUBLE":       math.NaN(),
		"[1e21, 0.1::DOUBLE]": []float64{1e21, 0.1},
		"TIMESTAMPTZ '2026-01-02 11:00:00.000005Z'": noon,
	} {
		query := "SELECT 1 FROM (SELECT ? AS got, " + want + " AS want) " +
			"WHERE typeof(got) = typeof(want) AND got IS NOT DISTINCT FROM want"
		frame, _, err := session.Execute(ctx, query, value)
		require.NoError(t, err, want)
		for _, plan := range []stillframe.Plan{frame.Plan(), stillframe.SQL(query, nil, value)} {
			rows, err := session.Collect(ctx, plan)
			require.NoError(t, err, want)
			require.EqualValues(t, 1, rows.NumRows(), want)
			rows.Release()
		}
	}
}
