package source_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stillframe-dev/stillframe/internal/source"
	"github.com/stillframe-dev/stillframe/internal/types"
)

func sparkRead(path string, opts options, schema ...types.Column) source.Spec {
	return source.Spec{Paths: []string{path}, Options: opts, Schema: schema, Spark: true}
}

func TestSparkReadsCSV(t *testing.T) {
	f := setUp(t)
	f.write("a.csv", "i,l,f,z,b,d,ts,us\n1,3000000000,1.5,007,true,2024-01-02,2024-01-02 03:04:05,01/13/2024\n")
	assert.Equal(t, "i INTEGER, l BIGINT, f DOUBLE, z INTEGER, b BOOLEAN, d DATE, ts "+types.Of(types.TimestampTZ).String()+", us VARCHAR: "+
		"1|3000000000|1.5|7|true|2024-01-02|2024-01-02 03:04:05+00|01/13/2024", f.read(sparkRead("a.csv", options{"header": "true", "inferSchema": "true"})))

	f.write("b.csv", "n,s|t\n\n1,x|y\n,\n")
	assert.Equal(t, "_c0 VARCHAR, _c1 VARCHAR: n|s|t; 1|x|y; |", f.read(sparkRead("b.csv", nil)))
	schema := []types.Column{{Name: "s", Type: types.Of(types.Integer)}, {Name: "n", Type: types.Of(types.Varchar)}}
	assert.Equal(t, "s INTEGER, n VARCHAR: 1|x|y; |", f.read(sparkRead("b.csv", options{"header": "true"}, schema...)))
	assert.Contains(t, f.read(sparkRead("b.csv", nil, schema...)), "holds a value that is not INTEGER")
}

func TestSparkReadsJSON(t *testing.T) {
	f := setUp(t)
	f.write("a.json", `{"b":1,"a":"2024-01-02","C":{"z":1.5,"y":null}}`)
	assert.Equal(t, `C STRUCT("y" VARCHAR, "z" DOUBLE), a VARCHAR, b BIGINT: {'y': NULL, 'z': 1.5}|2024-01-02|1`, f.read(sparkRead("a.json", nil)))
}

func TestSparkReadsINT96AsInstants(t *testing.T) {
	f := setUp(t)
	content, err := os.ReadFile("testdata/int96.parquet")
	require.NoError(t, err)
	f.write("t/k=1/a.parquet", string(content))
	f.write("t/k=2/a.parquet", string(content))
	assert.Equal(t, "at "+types.Of(types.TimestampTZ).String()+", k INTEGER: 2024-01-02 03:04:05+00|1; 2024-01-02 03:04:05+00|2", f.read(sparkRead("t", nil)))
}

func TestSparksEscapeIsKnownBeforeItIsSeen(t *testing.T) {
	f := setUp(t)
	f.write("t/part-00000-0a1b2c3d-bb3b-4b11-9640-8328dfa72f05-c000.csv", ",\n"+strings.Repeat("1,a\n", 300)+`2,"x\"y"`+"\n")
	got := f.read(source.Spec{Paths: []string{"t"}, Spark: true})
	assert.Contains(t, got, ": |; 1|a")
	assert.Contains(t, got, `2|x"y`)
}
