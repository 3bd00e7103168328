import org.apache.spark.SparkConf;
import org.apache.spark.api.java.*;
import scala.Tuple2;

/** The jobs that Spark does faster on RDDs. Arguments: job in out pattern partitions */
public class SparkRdd {
  public static void main(String[] a) {
    String out = a[2], pat = a[3];
    int parts = Integer.parseInt(a[4]);
    try (JavaSparkContext sc = new JavaSparkContext(new SparkConf().setAppName(a[0]))) {
      JavaRDD<String> in = sc.textFile(a[1]);
      (switch (a[0]) {
        case "agg" -> in.mapToPair(l -> new Tuple2<>(l.substring(0, l.indexOf('\t')),
                Long.parseLong(l, l.lastIndexOf('\t') + 1, l.length(), 10)))
            .reduceByKey(Long::sum, parts).map(t -> t._1 + "\t" + t._2);
        case "grep" -> in.filter(l -> l.contains(pat));
        default -> throw new IllegalArgumentException(a[0]);
      }).saveAsTextFile(out);
    }
  }
}
