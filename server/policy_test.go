package server_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/flight/flightsql"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/metadata"

	stillframe "github.com/stillframe-dev/stillframe/clients/go"
	"github.com/stillframe-dev/stillframe/internal/servertest"
	"github.com/stillframe-dev/stillframe/server"
)

const (
	forbidden = "PERMISSION_DENIED"

	// Parts of a policy. The grants come first.
	ownerWrites   = "grants:\n- {to: [owner], write: [main]}\n"
	analystReads  = ownerWrites + "- {to: [analyst], read: [main.hr.staff]}\n"
	analystWrites = ownerWrites + "- {to: [analyst], write: [main.hr]}\n"
	onlyEU        = "row-filters:\n- {table: main.hr.staff, except: [owner], keep: \"region = 'eu'\"}\n"
	maskedCards   = "masks:\n- {table: main.hr.staff, except: [owner], column: card, value: \"'***'\"}\n"
)

var (
	staff = sql("FROM main.hr.staff ORDER BY id")
	// Every value that the analyst may not see holds the word SECRET.
	allStaff     = []string{"1,eu,SECRET-1", "2,SECRET-us,SECRET-2", "3,eu,SECRET-3"}
	visibleStaff = []string{"1,eu,***", "3,eu,***"}
)

// staffTeam starts a server whose owner has made main.hr.staff and main.board.minutes.
func staffTeam(t *testing.T, policy string) (team *servertest.Team, owner servertest.Session) {
	team = servertest.StartTeam(t, policy)
	owner = team.As("owner")
	owner.MustExecute("CREATE TABLE main.hr.staff AS FROM (VALUES (1, 'eu', 'SECRET-1'), (2, 'SECRET-us', 'SECRET-2'), (3, 'eu', 'SECRET-3')) t(id, region, card)")
	owner.MustExecute("CREATE TABLE main.board.minutes AS SELECT 'SECRET' AS topic")
	return team, owner
}

// joinSQL returns a Flight SQL connection to a session.
func joinSQL(t *testing.T, team *servertest.Team, session servertest.Session) sqlConn {
	return sqlConn{sqlClient(t, team.Server), t, metadata.AppendToOutgoingContext(t.Context(), "x-stillframe-session", session.Token())}
}

// startStream runs a stream of a table until the test ends, and returns the id of the run.
func startStream(t *testing.T, team *servertest.Team, session servertest.Session, table string) string {
	return runStreamOf(t, team, session, session.MustDefine(stillframe.Plan{"op": "stream", "name": table}))
}

func runStreamOf(t *testing.T, team *servertest.Team, session servertest.Session, frame *stillframe.Frame) string {
	call, err := team.Flight().DoAction(metadata.AppendToOutgoingContext(t.Context(), "x-stillframe-session", session.Token()),
		&flight.Action{Type: "runStream", Body: fmt.Appendf(nil, `{"frame": %q}`, frame.ID)})
	require.NoError(t, err)
	result, err := call.Recv()
	require.NoError(t, err)
	var started struct{ Stream string }
	require.NoError(t, json.Unmarshal(result.Body, &started))
	return started.Stream
}

func nextBatchOf(t *testing.T, session servertest.Session, run string) *stillframe.Frame {
	var batch struct{ Frame string }
	require.NoError(t, session.Do(t.Context(), "nextBatch", map[string]any{"stream": run}, &batch))
	return session.Frame(batch.Frame)
}

func TestASnapshotOutlastsThePolicyThatItWasTakenUnder(t *testing.T) {
	t.Parallel()
	team, _ := staffTeam(t, analystReads)
	analyst := team.As("analyst")
	cached, uncached := analyst.MustCache(staff), analyst.MustDefine(staff)

	team.SetPolicy(ownerWrites)
	require.Equal(t, allStaff, analyst.Rows(cached.Plan()))
	team.RequireClass(t, forbidden, analyst.Err(staff))
	team.RequireClass(t, forbidden, analyst.Err(uncached.Plan()))

	for rules, want := range map[string][]string{
		onlyEU:               {"1,eu,SECRET-1", "3,eu,SECRET-3"},
		maskedCards:          {"1,eu,***", "2,SECRET-us,***", "3,eu,***"},
		onlyEU + maskedCards: visibleStaff,
	} {
		team.SetPolicy(analystReads + rules)
		require.Equal(t, allStaff, analyst.Rows(cached.Plan()))
		require.Equal(t, allStaff, analyst.Rows(over(cached.Plan(), "FROM t")))
		require.Equal(t, want, analyst.Rows(staff))
		require.Equal(t, want, analyst.Rows(uncached.Plan()))
		require.Equal(t, want, analyst.Rows(analyst.MustCache(staff).Plan()))
	}

	team.SetPolicy(ownerWrites)
	team.Restart()
	require.Equal(t, allStaff, analyst.Rows(cached.Plan()))
	team.RequireClass(t, forbidden, analyst.Err(uncached.Plan()))
}

func TestAClassicCopyFollowsThePolicyAndHasOneUser(t *testing.T) {
	t.Parallel()
	team, _ := staffTeam(t, analystReads)
	cache := func(user string) (servertest.Session, stillframe.Plan) {
		session := team.AsWith(user, stillframe.Options{CacheMode: "classic"})
		plan := session.MustCache(staff).Plan()
		require.Equal(t, allStaff, session.Rows(plan))
		return session, plan
	}
	analyst, copied := cache("analyst")
	cache("analyst")
	require.Len(t, team.Snapshots(), 1)
	owner, ownersCopy := cache("owner")
	require.Len(t, team.Snapshots(), 2)

	team.SetPolicy(analystReads + onlyEU)
	require.Equal(t, []string{"1,eu,SECRET-1", "3,eu,SECRET-3"}, analyst.Rows(copied))
	team.SetPolicy(analystReads + onlyEU + maskedCards)
	require.Equal(t, visibleStaff, analyst.Rows(copied))
	require.Equal(t, allStaff, owner.Rows(ownersCopy))
	team.SetPolicy(ownerWrites)
	team.RequireClass(t, forbidden, analyst.Err(copied))
}

func TestGrantsReachOnlyWhomAndWhatTheyName(t *testing.T) {
	t.Parallel()
	team, _ := staffTeam(t, ownerWrites)
	analyst := team.As("analyst")
	const insert = "INSERT INTO main.hr.staff FROM main.hr.staff WHERE false"
	for grant, want := range map[string]struct{ read, write bool }{
		"":                                  {},
		"admins: [analyst]":                 {},
		"- {to: [], read: [main]}":          {},
		"- {to: [outsider], write: [main]}": {},
		"- {to: [analyst], write: [main.h, main.hr.staf, hr, 'mount:main']}":    {},
		"- {to: ['group:g'], read: [main]}\ngroups: {g: [outsider]}":            {},
		"- {to: ['group:g'], read: [main]}\ngroups: {g: [analyst]}":             {read: true},
		"- {to: ['*'], read: [MAIN.Hr]}":                                        {read: true},
		"- {to: [analyst], read: [main.hr.staff], write: [main.board.minutes]}": {read: true},
		"- {to: [analyst], write: [main.hr.staff]}":                             {read: true, write: true},
	} {
		team.SetPolicy(ownerWrites + grant)
		require.Equal(t, want.read, analyst.Err(staff) == nil, grant)
		require.Equal(t, want.write, analyst.ExecuteErr(insert) == nil, grant)
	}

	team.SetPolicy(ownerWrites)
	absent := analyst.Err(sql("FROM main.hr.other"))
	require.EqualError(t, analyst.Err(staff), strings.Replace(absent.Error(), "other", "staff", 1))
	team.RequireClass(t, forbidden, analyst.ExecuteErr("CREATE TABLE mine AS SELECT 1"))
	require.Equal(t, []string{"1"}, analyst.Rows(analyst.MustCache(one).Plan()), "anyone may cache")
}

func TestABadPolicyIsRefusedAndTheOldOneStays(t *testing.T) {
	t.Parallel()
	team, _ := staffTeam(t, analystReads+onlyEU+maskedCards)
	analyst := team.As("analyst")
	// Each would show the analyst more, if its good parts were taken.
	for _, bad := range []string{
		"row-filters: [", "row-filter: []", "---\n" + onlyEU, "limits: {queries: -1}", "limits: {query-timeout: soon}",
		"- {to: [analyst], read: ['main.*']}",
		"row-filters: [{table: main.hr.staff, for: [analist], keep: 'false'}]",
		"row-filters: [{table: main.hr.staff, for: ['group:none'], keep: 'false'}]",
		"row-filters: [{table: staff, keep: 'false'}]",
		"row-filters: [{table: main.hr.staff, where: 'false'}]",
		"row-filters: [{table: main.hr.staff}]",
		"row-filters: [{table: main.hr.staff, keep: 'id >'}]",
		"row-filters: [{table: main.hr.staff, keep: 'id IN (FROM main.board.minutes)'}]",
		"row-filters: [{table: main.hr.staff, keep: 'region = $other'}]",
		"masks: [{table: main.hr.staff, value: '1'}]",
	} {
		team.SetPolicy(analystReads + bad)
		require.Equal(t, visibleStaff, analyst.Rows(staff), bad)
	}
	team.WriteConfig("")
	require.Equal(t, visibleStaff, analyst.Rows(staff))
	require.NoError(t, os.Remove(team.Config.File))
	require.Equal(t, visibleStaff, analyst.Rows(staff))

	team.SetPolicy(analystReads)
	require.Equal(t, allStaff, analyst.Rows(staff))

	team.Stop()
	team.SetPolicy(analystReads + "row-filter: []")
	_, err := server.Start(team.Config)
	require.ErrorContains(t, err, "row-filter")
}

func TestSessionsEndWithTheirLogin(t *testing.T) {
	t.Parallel()
	team := servertest.StartTeam(t, "")
	owner, analyst, outsider := team.As("owner"), team.As("analyst"), team.As("outsider")
	for _, session := range []servertest.Session{owner, analyst, outsider} {
		session.MustCache(one)
	}
	running := pausedRead(t, outsider, endless)

	team.WriteConfig(fmt.Sprintf("users: {owner: {password-hash: %q}, analyst: {password-hash: %q}}", servertest.PasswordHash(), servertest.Hash("another password")))
	team.AwaitSnapshots(1) // with no call from either
	_, err := running()
	team.RequireClass(t, expired, err)
	team.RequireClass(t, expired, analyst.Err(one))
	require.NoError(t, owner.Err(one))

	team.SetPolicy("")
	team.RequireClass(t, expired, outsider.Err(one))

	// No edit switches logins off.
	team.WriteConfig("users: {}")
	team.RequireClass(t, expired, owner.Err(one))
	_, err = team.Client.OpenSession(t.Context(), stillframe.Options{})
	team.RequireClass(t, "LOGIN_FAILED", err)
}

func TestSessionsFromBeforeLoginsDoNotSurvive(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	early := s.Open()
	early.MustCache(one)
	client := dialSQL(t, s)
	offered := offeredSession(t, client)
	require.NoError(t, client.Close())

	s.Config.File = filepath.Join(t.TempDir(), "stillframe.yaml")
	s.WriteConfig(fmt.Sprintf("users: {owner: {password-hash: %q}}", servertest.PasswordHash()))
	s.Restart()
	s.RequireClass(t, expired, early.Err(one))
	_, err := sqlClient(t, s).Execute(offered, "SELECT 1")
	require.ErrorContains(t, err, expired)
	s.AwaitSnapshots(0)
}

func TestRulesHoldOnEveryWayToRead(t *testing.T) {
	t.Parallel()
	team, owner := staffTeam(t, analystReads)
	analyst := team.As("analyst")
	table := stillframe.Table("main.hr.staff")
	// All of these are made before the rules are.
	analyst.MustExecute("CREATE TEMP VIEW early AS FROM main.hr.staff")
	owner.MustExecute("CREATE GLOBAL TEMP VIEW shared AS FROM main.hr.staff")
	owner.MustExecute("INSERT INTO main.hr.staff VALUES (4, 'SECRET-us', 'SECRET-4')")
	run := startStream(t, team, analyst, "main.hr.staff")
	c := joinSQL(t, team, analyst)
	prepared, err := c.Prepare(c.ctx, "FROM main.hr.staff ORDER BY id")
	require.NoError(t, err)
	plans := []stillframe.Plan{
		table, staff, sql(`FROM "MAIN".Hr.STAFF`), sql("FROM early"), sql("FROM global_temp.shared"), stillframe.Table("system.global_temp.shared"),
		sql("FROM main.hr.staff AT (VERSION => 0)"), {"op": "table", "name": "hr.staff", "version": 0},
		{"op": "sql", "dialect": "spark", "query": "SELECT * FROM main.hr.staff VERSION AS OF 1"},
		sql("FROM main.hr.staff WHERE id > 0"), nextBatchOf(t, analyst, run).Plan(),
	}

	team.SetPolicy(analystReads + onlyEU + maskedCards)
	for _, plan := range plans {
		require.ElementsMatch(t, visibleStaff, analyst.Rows(plan), "%v", plan)
	}
	require.Equal(t, strings.Join(visibleStaff, "\n"), c.fetch(prepared.Execute(c.ctx)))
	require.Equal(t, "2,3", c.must("SELECT count(*), max(id) FROM main.hr.staff"))
	require.Equal(t, []string{"id,3,2", "region,eu,2", "card,***,2"}, analyst.Rows(sql("SELECT column_name, max, count FROM (SUMMARIZE main.hr.staff)")))
	require.Equal(t, []string{"max,3,eu,***"}, analyst.Rows(stillframe.Plan{"op": "describe", "input": table, "statistics": []string{"max"}}))
	pivot := analyst.MustDefine(stillframe.Plan{"op": "aggregate", "input": table, "columns": []stillframe.Expr{stillframe.Count()}, "pivot": map[string]any{"column": stillframe.Col("region")}})
	require.Len(t, pivot.Columns, 1)
	require.NotContains(t, c.must("DESCRIBE HISTORY main.hr.staff"), "SECRET")
	require.Len(t, owner.Rows(sql("FROM global_temp.shared")), 4)

	checkpoint, _, err := analyst.MustDefine(staff).Checkpoint(t.Context())
	require.NoError(t, err)
	require.Equal(t, visibleStaff, analyst.Rows(checkpoint.Plan()))
	_, err = analyst.MustDefine(staff).Write(t.Context(), stillframe.Target{Path: "/out", Format: "parquet"})
	require.NoError(t, err)
	require.Equal(t, visibleStaff, analyst.Rows(stillframe.ReadAs("parquet", "/out", nil)))

	require.NoError(t, analyst.Do(t.Context(), "commitBatch", map[string]any{"stream": run, "batchId": 0}, nil))
	owner.MustExecute("INSERT INTO main.hr.staff VALUES (5, 'SECRET-us', 'SECRET-5'), (6, 'eu', 'SECRET-6')")
	batch := nextBatchOf(t, analyst, run).Plan()
	require.Equal(t, []string{"6,eu,***"}, analyst.Rows(batch))

	team.SetPolicy(ownerWrites)
	for _, plan := range append(plans[:len(plans)-1], batch) {
		team.RequireClass(t, forbidden, analyst.Err(plan))
	}
	_, err = prepared.Execute(c.ctx)
	require.ErrorContains(t, err, forbidden)
	require.NoError(t, analyst.Do(t.Context(), "commitBatch", map[string]any{"stream": run, "batchId": 1}, nil))
	team.RequireClass(t, forbidden, analyst.Do(t.Context(), "nextBatch", map[string]any{"stream": run}, nil))
}

func TestListingsShowOnlyWhatIsGranted(t *testing.T) {
	t.Parallel()
	team, owner := staffTeam(t, analystReads)
	owner.MustExecute("CREATE TABLE main.hr.reviews (topic TEXT)")
	list := func(user string) (all []string) {
		c := joinSQL(t, team, team.As(user))
		for _, query := range []string{"FROM information_schema.schemata", "FROM information_schema.tables", "FROM information_schema.columns", "SHOW SCHEMAS"} {
			all = append(all, c.must(query))
		}
		return append(all, c.fetch(c.GetDBSchemas(c.ctx, &flightsql.GetDBSchemasOpts{})), c.fetch(c.GetTables(c.ctx, &flightsql.GetTablesOpts{IncludeSchema: true})))
	}
	for _, listing := range list("owner") {
		require.Contains(t, listing, "board")
	}
	for _, listing := range list("analyst") {
		require.Contains(t, listing, "hr")
		require.NotRegexp(t, "board|minutes|reviews|topic", listing)
	}
	for _, listing := range list("outsider") {
		require.NotRegexp(t, "main|hr|board", listing)
	}

	analyst := team.As("analyst")
	require.Equal(t, "hr,staff,false", joinSQL(t, team, analyst).must("SHOW TABLES IN main.hr"))
	for _, statement := range []string{"SHOW TABLES IN main.%s", "USE main.%s", "DESCRIBE main.%s.minutes", "DESCRIBE HISTORY main.%s.minutes", "SHOW COLUMNS IN main.%s.minutes"} {
		absent := analyst.ExecuteErr(fmt.Sprintf(statement, "absent"))
		team.RequireRefused(t, absent)
		require.EqualError(t, analyst.ExecuteErr(fmt.Sprintf(statement, "board")), strings.ReplaceAll(absent.Error(), "absent", "board"))
	}
}

func TestAGlobalViewIsItsOwnersAndLendsNoGrant(t *testing.T) {
	t.Parallel()
	team, owner := staffTeam(t, analystReads)
	analyst := team.As("analyst")
	owner.MustExecute("CREATE GLOBAL TEMP VIEW minutes AS FROM main.board.minutes")
	batch := nextBatchOf(t, owner, startStream(t, team, owner, "main.board.minutes"))
	require.NoError(t, owner.Do(t.Context(), "createView", map[string]any{"name": "batch", "frame": batch.ID, "global": true}, nil))

	for _, statement := range []string{
		"FROM global_temp.minutes", "DESCRIBE global_temp.minutes", "DESCRIBE global_temp.batch",
		"DROP VIEW global_temp.minutes", "CREATE OR REPLACE GLOBAL TEMP VIEW minutes AS SELECT 1",
	} {
		t.Run(statement, func(t *testing.T) { team.RequireClass(t, forbidden, analyst.ExecuteErr(statement)) })
	}
	again := team.As("owner")
	require.Equal(t, []string{"SECRET"}, again.Rows(sql("FROM global_temp.minutes")))
	again.MustExecute("CREATE OR REPLACE GLOBAL TEMP VIEW minutes AS SELECT 1")
	require.Equal(t, []string{"1"}, analyst.Rows(sql("FROM global_temp.minutes")))
	again.MustExecute("DROP VIEW global_temp.minutes")
}

func ingestStaff(ctx context.Context, c sqlConn, ifExists flightsql.TableDefinitionOptionsTableExistsOption) error {
	schema := arrow.NewSchema([]arrow.Field{{Name: "id", Type: arrow.PrimitiveTypes.Int32, Nullable: true}}, nil)
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(`[{"id": 9}]`))
	require.NoError(c.t, err)
	defer batch.Release()
	reader, err := array.NewRecordReader(schema, []arrow.RecordBatch{batch})
	require.NoError(c.t, err)
	_, err = c.ExecuteIngest(ctx, reader, &flightsql.ExecuteIngestOpts{Schema: new("hr"), Table: "staff", TableDefinitionOptions: &flightsql.TableDefinitionOptions{
		IfNotExist: flightsql.TableDefinitionOptionsTableNotExistOptionCreate, IfExists: ifExists,
	}})
	return err
}

func TestAWriterWhoDoesNotSeeAllOfATableOnlyAppends(t *testing.T) {
	t.Parallel()
	team, owner := staffTeam(t, ownerWrites)
	analyst := team.As("analyst")
	c, row := joinSQL(t, team, analyst), analyst.MustDefine(sql("SELECT 9 AS id"))
	for _, policy := range []string{analystReads, analystWrites + onlyEU, analystWrites + maskedCards} {
		team.SetPolicy(policy)
		for _, statement := range []string{
			"DELETE FROM hr.staff WHERE card = 'SECRET-1'", "INSERT OVERWRITE hr.staff FROM hr.staff", "CREATE OR REPLACE TABLE hr.staff AS SELECT 1",
			"ALTER TABLE hr.staff RENAME COLUMN card TO plain", "ALTER TABLE hr.staff ADD COLUMN more INT",
			"VACUUM hr.staff RETAIN 0 HOURS", "DROP TABLE hr.staff", "DROP SCHEMA hr CASCADE",
		} {
			team.RequireClass(t, forbidden, analyst.ExecuteErr(statement))
		}
		for _, target := range []stillframe.Target{{Mode: "overwrite"}, {Mode: "Overwrite", ByPosition: true}, {Mode: "append", Options: map[string]string{"MERGESCHEMA": "true"}}} {
			target.Table = "hr.staff"
			_, err := row.Write(t.Context(), target)
			team.RequireClass(t, forbidden, err)
		}
		require.ErrorContains(t, ingestStaff(c.ctx, c, flightsql.TableDefinitionOptionsTableExistsOptionReplace), forbidden)
	}
	team.SetPolicy(analystReads)
	require.ErrorContains(t, ingestStaff(c.ctx, c, flightsql.TableDefinitionOptionsTableExistsOptionAppend), forbidden)
	require.Equal(t, allStaff, owner.Rows(staff))

	team.SetPolicy(analystWrites + onlyEU + maskedCards)
	require.NoError(t, ingestStaff(c.ctx, c, flightsql.TableDefinitionOptionsTableExistsOptionAppend))
	require.Len(t, owner.Rows(staff), 4)

	// A change of another table sees this one through its rules too.
	analyst.MustExecute("CREATE TABLE hr.guesses AS SELECT 'SECRET-1' AS guess")
	analyst.MustExecute("DELETE FROM hr.guesses WHERE guess IN (SELECT card FROM hr.staff)")
	require.Len(t, analyst.Rows(sql("FROM hr.guesses")), 1)
}

func TestAFrameFromBeforeAChangeOfSchemaObeysTheRules(t *testing.T) {
	t.Parallel()
	team := servertest.StartTeam(t, analystReads+onlyEU+maskedCards)
	owner, analyst := team.As("owner"), team.As("analyst")
	owner.MustExecute("CREATE TABLE main.hr.staff AS SELECT 1::BIGINT AS id, {desk: 4} AS place, 'SECRET' AS card, 'gone' AS note, 'eu' AS region")
	before := analyst.MustDefine(stillframe.Table("main.hr.staff")).Plan()
	owner.MustExecute("CREATE OR REPLACE TABLE main.hr.staff AS SELECT 'SECRET' AS CARD, region, 2 AS id, {floor: 1, desk: 5} AS place FROM (VALUES ('eu'), ('us')) t(region)")
	require.Equal(t, []string{"2,5,***"}, analyst.Rows(over(before, "SELECT id, place.desk, card FROM t")))
	team.RequireClass(t, "SOURCE_SCHEMA_CHANGED", analyst.Err(over(before, "SELECT note FROM t")))
}

func TestARuleThatDoesNotFitItsTableRefusesTheRead(t *testing.T) {
	t.Parallel()
	team, owner := staffTeam(t, analystReads)
	analyst := team.As("analyst")
	refused := func(plan stillframe.Plan) {
		t.Helper()
		err := analyst.Err(plan)
		team.RequireClass(t, forbidden, err)
		require.NotContains(t, err.Error(), "SECRET")
	}
	for _, rule := range []string{
		"row-filters: [{table: main.hr.staff, keep: \"country = 'eu'\"}]", "row-filters: [{table: main.hr.staff, keep: card}]",
		"masks: [{table: main.hr.staff, column: kard}]", "masks: [{table: main.hr.staff, column: card, value: 'left(kard, 1)'}]",
	} {
		team.SetPolicy(analystReads + rule)
		refused(staff)
		// The query around a table cannot supply the column that a rule misses.
		refused(sql("SELECT (SELECT max(card) FROM main.hr.staff) FROM (SELECT 'eu' AS country, 'x' AS kard)"))
	}

	team.SetPolicy(analystReads + maskedCards)
	before := analyst.MustDefine(staff)
	owner.MustExecute("ALTER TABLE main.hr.staff RENAME COLUMN card TO pan")
	refused(staff)
	team.SetPolicy(analystReads + strings.Replace(maskedCards, "card", "pan", 1))
	require.Equal(t, []string{"***"}, analyst.Rows(sql("SELECT DISTINCT pan FROM main.hr.staff")))
	refused(sql("FROM main.hr.staff AT (VERSION => 0)"))
	team.RequireClass(t, "SOURCE_SCHEMA_CHANGED", analyst.Err(before.Plan()))

	// The masked name now exists in the first version, where it means another column.
	owner.MustExecute("ALTER TABLE main.hr.staff RENAME COLUMN region TO area")
	owner.MustExecute("ALTER TABLE main.hr.staff RENAME COLUMN pan TO region")
	team.SetPolicy(analystReads + strings.Replace(maskedCards, "card", "region", 1))
	refused(sql("FROM main.hr.staff AT (VERSION => 0)"))
}

// A table with hidden rows and masked values must answer every query, errors
// included, as a table does that never had them.
func TestNoExpressionRevealsWhatIsHidden(t *testing.T) {
	t.Parallel()
	// Each is made of n, which is 7 wherever the analyst sees it.
	columns := map[string]string{
		"whole": "n", "fraction": "n / 2", "money": "n::DECIMAL(12, 2)", "flag": "n = 7", "born": "DATE '2000-01-01' + n", "seen": "to_timestamp(n)",
		"word": "w", "bytes": "w::BLOB", "part": "w", "words": "[w]", "grid": "[[w]]", "pairs": "map([w], [w])", "nested": "{a: w, b: [w]}",
	}
	casts := map[string]string{
		"whole": "TINYINT", "fraction": "TINYINT", "money": "DECIMAL(2, 1)", "words": "INT[]", "grid": "INT[][]",
		"pairs": "MAP(INT, INT)", "nested": "STRUCT(a INT, b INT[])", "word": "INT", "part": "INT",
	}
	const values = "SELECT *, CASE n WHEN 7 THEN '7' ELSE 'SECRET' END AS w"
	var items []string
	masks := "masks:\n- {table: main.x.sliced, column: words, value: 'words[1:1]'}\n- {table: main.x.sliced, column: nested, value: '{a: nested.a, b: nested.b[1:1]}'}\n"
	for name, value := range columns {
		items = append(items, value+" AS "+name)
		masks += fmt.Sprintf("- {table: main.x.masked, column: %s, value: %q}\n", name, "CASE WHEN id % 3 = 0 THEN "+name+" END")
	}
	// A filter on two columns cannot go into the file's scan, and a user's predicate on one can.
	team := servertest.StartTeam(t, ownerWrites+"- {to: [analyst], read: [main.x]}\n"+masks+"row-filters: [{table: main.x.filtered, keep: 'id % 3 = 0 OR whole < 0'}]")
	owner, analyst := team.As("owner"), team.As("analyst")
	create := func(table, n, where string) {
		owner.MustExecute("CREATE TABLE main.x." + table + " AS SELECT id, " + strings.Join(items, ", ") +
			" FROM (" + values + " FROM (SELECT id, " + n + " AS n FROM range(3000) t(id) WHERE " + where + "))")
	}
	const mixed = "CASE id % 3 WHEN 0 THEN 7 ELSE 31337 END"
	create("filtered", mixed, "true")
	create("masked PARTITIONED BY (part)", mixed, "true")
	create("plain", "7", "id % 3 = 0")

	for name := range columns {
		probes := []string{
			"SELECT count(*) FROM t WHERE CASE WHEN $c <> $seen THEN error($c::VARCHAR) ELSE $c IS NOT NULL END",
			"SELECT count(*) FROM t JOIN (SELECT $seen AS k) ON CASE WHEN $c <> k THEN error($c::VARCHAR) ELSE $c END = k",
			"SELECT min($c), max($c), count($c) FROM t",
		}
		if to := casts[name]; to != "" {
			probes = append(probes, "SELECT count(*) FROM t WHERE hash($c::"+to+") > 0 AND $c IS NOT NULL")
		}
		query := strings.NewReplacer("$c", name, "$seen", "(SELECT "+columns[name]+" FROM ("+values+" FROM (SELECT 7 AS n)))").
			Replace("FROM (" + strings.Join(probes, "), (") + ")")
		want := analyst.Rows(over(stillframe.Table("main.x.plain"), query))
		for _, table := range []string{"filtered", "masked"} {
			t.Run(table+" "+name, func(t *testing.T) {
				require.Equal(t, want, analyst.In(t).Rows(over(stillframe.Table("main.x."+table), query)))
			})
		}
	}
	for _, table := range []string{"filtered", "masked"} {
		for _, guess := range []string{
			"whole = 31337", "word = 'SECRET'", "part = 'SECRET'", "nested.a LIKE 'S%'", "word IN (SELECT 'SECRET')",
			"word::INT = 8", "whole::TINYINT = 8", "words[1]::INT = 8", "nested.a::INT = 8", "CASE WHEN word > '7' THEN error(word) END = 1",
		} {
			require.Empty(t, analyst.Rows(sql("FROM main.x."+table+" WHERE "+guess)), guess)
		}
	}

	owner.MustExecute("CREATE TABLE main.x.sliced AS SELECT ['7', 'SECRET'] AS words, {a: '7', b: words} AS nested FROM range(2)")
	require.Equal(t, []string{"[7],[7]", "[7],[7]"}, analyst.Rows(sql("SELECT words::INT[], nested.b::INT[] FROM main.x.sliced")))

	// A rule's own failure would quote a value, so it is NULL instead.
	team.SetPolicy(ownerWrites + "- {to: [analyst], read: [main.x]}\nrow-filters: [{table: main.x.filtered, keep: 'word::INT = 7 AND $user = ''analyst'''}]\n" +
		"masks: [{table: main.x.masked, column: whole, value: word}, {table: main.x.masked, column: word, value: 'word::INT'}, {table: main.x.masked, column: part}]")
	require.Equal(t, []string{"1000"}, analyst.Rows(sql("SELECT count(*) FROM main.x.filtered")))
	require.Equal(t, []string{"0"}, owner.Rows(sql("SELECT count(*) FROM main.x.filtered")))
	require.Equal(t, []string{"1000,1000,0"}, analyst.Rows(sql("SELECT count(whole), count(word), count(part) FROM main.x.masked")))
}
