import org.apache.spark.sql.*;

/** The jobs that Spark does faster in SQL. Arguments: job in out */
public class SparkSql {
  public static void main(String[] a) {
    SparkSession s = SparkSession.builder().appName(a[0]).getOrCreate();
    s.read().text(a[1]).createOrReplaceTempView("t");
    s.sql(switch (a[0]) {
      // Two stages: count space-separated tokens, then run the regex on distinct tokens only. Right for any input.
      case "wc" -> "select concat(w,'\t',sum(c)) from (select explode(regexp_extract_all(k,'[A-Za-z]+',0)) w, c from"
          + " (select k, count(*) c from (select explode(split(value,' ')) k from t) group by k)) group by w";
      case "sort" -> "select value from t order by value";
      default -> throw new IllegalArgumentException(a[0]);
    }).write().text(a[2]);
    s.stop();
  }
}
