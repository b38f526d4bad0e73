import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.*;
import java.time.Instant;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Usage: JdbcChecks URL CHECK... Runs each named method on a new connection, and prints its name
 * and then "ok" or what went wrong. The URL holds all of the driver's options.
 */
public class JdbcChecks {
  private final String url;
  private final Connection connection;

  JdbcChecks(String url, Connection connection) {
    this.url = url;
    this.connection = connection;
  }

  public static void main(String[] args) throws Exception {
    for (String check : Arrays.copyOfRange(args, 1, args.length)) {
      String outcome = "ok";
      try (Connection connection = DriverManager.getConnection(args[0])) {
        JdbcChecks.class.getDeclaredMethod(check).invoke(new JdbcChecks(args[0], connection));
      } catch (InvocationTargetException e) {
        e.getCause().printStackTrace();
        outcome = causes(e.getCause()).replace('\n', ' ');
      }
      System.out.println(check + " " + outcome);
    }
  }

  /** The file named by the property "script" holds statements and outcomes in turn, split by NULs. */
  void script() throws Exception {
    String[] steps = Files.readString(Path.of(System.getProperty("script"))).split("\0", -1);
    for (int i = 0; i < steps.length; i += 2) {
      // JDBC has no way to say that a statement counts no rows.
      String outcome = run(steps[i]);
      expect(steps[i] + " " + steps[i + 1], steps[i] + " " + (steps[i + 1].isEmpty() ? outcome.replace("changed 0", "") : outcome));
    }
  }

  void everyGetter() throws Exception {
    List<String> failures = new ArrayList<>();
    for (Method getter : DatabaseMetaData.class.getDeclaredMethods()) {
      Object[] arguments = Arrays.stream(getter.getParameterTypes())
          .map(type -> type == int.class ? (Object) someConstant(getter) : type == boolean.class ? (Object) false : null)
          .toArray();
      if (getter.getName().matches("get(Primary|Imported|Exported)Keys|getCrossReference")) {
        Arrays.fill(arguments, "t");
      }
      try {
        if (getter.invoke(connection.getMetaData(), arguments) instanceof ResultSet result) {
          rows(result);
        }
      } catch (InvocationTargetException e) {
        // The driver lacks a few, such as ownUpdatesAreVisible, and never asks the server.
        if (!"todo: implement this method".equals(e.getCause().getMessage())) {
          failures.add(getter.getName() + ": " + e.getCause());
        }
      }
    }
    expect(List.of(), failures);
  }

  private static int someConstant(Method getter) {
    return getter.getName().contains("Isolation") ? Connection.TRANSACTION_NONE : ResultSet.TYPE_FORWARD_ONLY;
  }

  void serverInfo() throws Exception {
    DatabaseMetaData about = connection.getMetaData();
    expect("Stillframe", about.getDatabaseProductName());
    expect("\"", about.getIdentifierQuoteString());
    expect(false, about.supportsTransactions());
    expect(true, about.supportsFullOuterJoins() && about.supportsUnionAll() && about.supportsSubqueriesInExists());
  }

  void catalog() throws Exception {
    expect("changed 0", run("CREATE TABLE shop.sales.order_lines (id BIGINT NOT NULL, price DECIMAL(9,2), note VARCHAR)"));
    expect("changed 1", run("CREATE TEMP TABLE mine AS SELECT 1 AS n"));
    DatabaseMetaData about = connection.getMetaData();
    expect("main\nshop\nsystem", rows(about.getCatalogs()));
    expect("sales,shop", rows(about.getSchemas("shop", null)));
    expect("LOCAL TEMPORARY\nTABLE\nVIEW", rows(about.getTableTypes()));
    expect("shop,sales,order_lines", rows(about.getTables(null, "sal%", "order\\_lines", new String[] {"TABLE"}),
        "TABLE_CAT", "TABLE_SCHEM", "TABLE_NAME"));
    expect("mine,LOCAL TEMPORARY", rows(about.getTables("system", "session", null, null), "TABLE_NAME", "TABLE_TYPE"));
    expect("id,-5,BIGINT,NO\nprice,3,DECIMAL,YES\nnote,12,VARCHAR,YES",
        rows(about.getColumns("shop", "sales", "order_lines", null), "COLUMN_NAME", "DATA_TYPE", "TYPE_NAME", "IS_NULLABLE"));
    expect("9,2", rows(about.getColumns("shop", "sales", "order_lines", "price"), "COLUMN_SIZE", "DECIMAL_DIGITS"));
  }

  void resultTypes() throws Exception {
    try (Statement statement = connection.createStatement()) {
      ResultSetMetaData columns = statement.executeQuery("SELECT 1.25::DECIMAL(9,2) AS price, 'a' AS note").getMetaData();
      expect(List.of("price", Types.DECIMAL, Types.VARCHAR), List.of(columns.getColumnLabel(1), columns.getColumnType(1), columns.getColumnType(2)));
    }
  }

  void typedParameters() throws Exception {
    Object[][] cases = {
      {"true", true}, {"7::TINYINT", (byte) 7}, {"7::SMALLINT", (short) 7}, {"7", 7}, {"7::BIGINT", 7L}, {"7::BIGINT", 7},
      {"1.5::FLOAT", 1.5f}, {"0.1::DOUBLE", 0.1}, {"12.34::DECIMAL(9,2)", new BigDecimal("12.34")},
      {"'it''s żółć'", "it's żółć"}, {"''", ""}, {"'\\x00\\xFF'::BLOB", new byte[] {0, -1}},
      {"DATE '2026-10-01'", Date.valueOf("2026-10-01")}, {"TIME '12:34:56'", Time.valueOf("12:34:56")},
      {"TIMESTAMP '2026-10-01 12:34:56.789'", Timestamp.valueOf("2026-10-01 12:34:56.789")},
    };
    List<String> failures = new ArrayList<>();
    for (Object[] each : cases) {
      try {
        expect("1", query("SELECT count(*) FROM (SELECT " + each[0] + " AS v) WHERE v = ?", each[1]));
      } catch (AssertionError | Exception e) {
        failures.add(each[0] + ": " + causes(e));
      }
    }
    expect(List.of(), failures);
    expect("0", query("SELECT count(*) FROM range(3) WHERE range = ?", (Object) null));
    expect("3\n4", query("SELECT range FROM range(9) WHERE range > ? ORDER BY 1 LIMIT ?", 2L, 2L));
  }

  void untypedParameters() throws Exception {
    expect("text", query("SELECT ?", "text"));
    expect("null", query("SELECT ?", (Object) null));
    expect("8", query("SELECT CAST(? AS INT) + 1", 7));
    expect("1", query("SELECT count(*) FROM range(3) WHERE ? IS NOT NULL AND range = ?", "x", "1"));
  }

  void batches() throws Exception {
    run("CREATE TABLE batched (n INT, s VARCHAR)");
    try (PreparedStatement insert = connection.prepareStatement("INSERT INTO batched VALUES (?, ?)")) {
      for (int n = 0; n < 1000; n++) {
        insert.setInt(1, n);
        insert.setString(2, n % 2 == 0 ? null : "s" + n);
        insert.addBatch();
      }
      expect(1000, Arrays.stream(insert.executeBatch()).sum());
    }
    try (PreparedStatement delete = connection.prepareStatement("DELETE FROM batched WHERE n = ?")) {
      for (int n : new int[] {0, 999}) {
        delete.setInt(1, n);
        delete.addBatch();
      }
      expect(2, Arrays.stream(delete.executeBatch()).sum());
    }
    expect("998,499,1,998", run("SELECT count(*), count(s), min(n), max(n) FROM batched"));
  }

  void zonedTimestamp() throws Exception {
    expect("Asia/Shanghai", java.util.TimeZone.getDefault().getID());
    Instant noon = Instant.parse("2026-10-01T12:00:00Z");
    try (Statement statement = connection.createStatement()) {
      ResultSet result = statement.executeQuery("SELECT TIMESTAMPTZ '2026-10-01 12:00:00+00', TIMESTAMP '2026-10-01 12:00:00'");
      result.next();
      expect(noon, result.getObject(1, Instant.class));
      expect(LocalDateTime.parse("2026-10-01T12:00"), result.getObject(2, LocalDateTime.class));
    }
    try (PreparedStatement statement = connection.prepareStatement("SELECT epoch_ms(CAST(? AS TIMESTAMPTZ))")) {
      statement.setTimestamp(1, Timestamp.from(noon), utc());
      expect(Long.toString(noon.toEpochMilli()), rows(statement.executeQuery()));
    }
  }

  private static java.util.Calendar utc() {
    return java.util.Calendar.getInstance(java.util.TimeZone.getTimeZone("UTC"));
  }

  void twoConnections() throws Exception {
    try (Connection second = DriverManager.getConnection(url)) {
      JdbcChecks other = new JdbcChecks(url, second);
      run("CREATE TEMP VIEW v AS SELECT 'first'");
      expect("TABLE_OR_VIEW_NOT_FOUND", other.run("FROM v"));
      other.run("CREATE TEMP VIEW v AS SELECT 'second'");
      expect("first second", run("FROM v") + " " + other.run("FROM v"));
    }
  }

  void wideRows() throws Exception {
    expect(2048 * 20_001 - 1, run("SELECT repeat('x', 20000) FROM range(2048)").length());
  }

  void lateFailure() throws Exception {
    expect("QUERY_FAILED", run("SELECT CAST(CASE WHEN range < 600000 THEN '1' ELSE 'x' END AS INT) FROM range(600001)"));
  }

  void longSyntaxError() throws Exception {
    expect("INVALID_PLAN", run("SELECT " + "1, ".repeat(7000) + "FROM FROM"));
  }

  void abandonedResult() throws Exception {
    try (Statement statement = connection.createStatement()) {
      expect(true, statement.executeQuery("FROM range(100000000000)").next());
    }
    expect("1", run("SELECT 1"));
  }

  void frozenSample() throws Exception {
    run("CACHE TABLE picked AS SELECT range AS n FROM range(2000) WHERE random() < 0.5");
    expect(run("SELECT count(*) FROM picked"), Long.toString(run("FROM picked").lines().count()));
  }

  void manyConnections() throws Exception {
    for (int i = 0; i < 100; i++) {
      try (Connection each = DriverManager.getConnection(url)) {
        expect("changed 1", new JdbcChecks(url, each).run("CREATE TEMP TABLE t AS SELECT 1"));
      }
    }
  }

  void joinedSession() throws Exception {
    expect("42", run("FROM shared"));
  }

  /** Returns a statement's rows, "changed N", or the class of its error. */
  private String run(String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.execute(sql);
      ResultSet result = statement.getResultSet();
      return result != null ? rows(result) : "changed " + statement.getUpdateCount();
    } catch (SQLException | RuntimeException e) {
      Matcher errorClass = Pattern.compile("\\[([A-Z_]+)]").matcher(causes(e));
      if (!errorClass.find()) {
        throw e;
      }
      return errorClass.group(1);
    }
  }

  private String query(String sql, Object... parameters) throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement(sql)) {
      for (int i = 0; i < parameters.length; i++) {
        statement.setObject(i + 1, parameters[i]);
      }
      return rows(statement.executeQuery());
    }
  }

  /** Returns the named columns, or all, as lines of values with commas between them. */
  private static String rows(ResultSet result, String... names) throws SQLException {
    try (result) {
      List<String> lines = new ArrayList<>();
      while (result.next()) {
        String[] values = new String[names.length > 0 ? names.length : result.getMetaData().getColumnCount()];
        for (int i = 0; i < values.length; i++) {
          values[i] = names.length > 0 ? result.getString(names[i]) : result.getString(i + 1);
        }
        lines.add(String.join(",", values));
      }
      return String.join("\n", lines);
    }
  }

  private static String causes(Throwable e) {
    return e.getCause() == null ? e.toString() : e + " <- " + causes(e.getCause());
  }

  private static void expect(Object expected, Object actual) {
    if (!Objects.equals(expected, actual)) {
      throw new AssertionError("expected " + expected + ", got " + actual);
    }
  }
}
