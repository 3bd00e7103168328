import java.io.IOException;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.*;
import org.apache.hadoop.mapreduce.*;
import org.apache.hadoop.mapreduce.lib.input.*;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.mapreduce.lib.partition.*;
import org.apache.hadoop.mapreduce.lib.reduce.LongSumReducer;

/** The jobs on Hadoop's local runner. Arguments: job in out pattern tmp cores sortMBPerTask reduceMBPerTask */
public class HadoopMr {
  /** Combines inside the mapper, which is faster than a combiner. */
  public static class Wc extends Mapper<LongWritable, Text, Text, LongWritable> {
    final java.util.HashMap<String, long[]> m = new java.util.HashMap<>();
    protected void map(LongWritable o, Text v, Context c) {
      byte[] b = v.getBytes();
      for (int i = 0, n = v.getLength(); i < n; i++) {
        int j = i;
        while (i < n && Words.letter(b[i])) i++;
        if (i > j) m.computeIfAbsent(new String(b, j, i - j, java.nio.charset.StandardCharsets.ISO_8859_1), x -> new long[1])[0]++;
      }
    }
    protected void cleanup(Context c) throws IOException, InterruptedException {
      for (var e : m.entrySet()) c.write(new Text(e.getKey()), new LongWritable(e.getValue()[0]));
    }
  }

  public static class Agg extends Mapper<LongWritable, Text, Text, LongWritable> {
    final Text k = new Text(); final LongWritable amt = new LongWritable();
    protected void map(LongWritable o, Text v, Context c) throws IOException, InterruptedException {
      byte[] b = v.getBytes();
      int n = v.getLength(), i = 0, j = n;
      while (b[i] != '\t') i++;
      while (b[j - 1] != '\t') j--;
      long x = 0;
      for (; j < n; j++) x = x * 10 + b[j] - '0';
      k.set(b, 0, i); amt.set(x); c.write(k, amt);
    }
  }

  public static class Line extends Mapper<Text, Text, Text, NullWritable> {
    protected void map(Text k, Text v, Context c) throws IOException, InterruptedException { c.write(k, NullWritable.get()); }
  }

  public static class Grep extends Mapper<LongWritable, Text, Text, NullWritable> {
    String pat;
    protected void setup(Context c) { pat = c.getConfiguration().get("pat"); }
    protected void map(LongWritable o, Text v, Context c) throws IOException, InterruptedException {
      if (new String(v.getBytes(), 0, v.getLength(), java.nio.charset.StandardCharsets.ISO_8859_1).contains(pat)) c.write(v, NullWritable.get());
    }
  }

  public static void main(String[] a) throws Exception {
    int cores = Integer.parseInt(a[5]);
    Configuration c = new Configuration();
    c.set("mapreduce.framework.name", "local");
    c.set("fs.defaultFS", "file:///");
    c.set("hadoop.tmp.dir", a[4]);
    c.set("mapreduce.jobtracker.staging.root.dir", a[4] + "/staging");
    c.setInt("mapreduce.local.map.tasks.maximum", cores);
    c.setInt("mapreduce.local.reduce.tasks.maximum", cores);
    c.set("mapreduce.task.io.sort.mb", a[6]);
    c.setInt("mapreduce.task.io.sort.factor", 100);
    c.setLong("mapreduce.reduce.memory.totalbytes", Long.parseLong(a[7]) << 20);
    c.setFloat("mapreduce.reduce.input.buffer.percent", 0.9f);
    c.setFloat("mapreduce.reduce.shuffle.merge.percent", 0.9f);
    c.setInt("io.file.buffer.size", 128 << 10);
    c.setLong("fs.local.block.size", 128 << 20);
    c.setInt("mapreduce.client.completion.pollinterval", 50);
    c.set("pat", a[3]);
    Job j = Job.getInstance(c, a[0]);
    FileInputFormat.addInputPath(j, new Path(a[1]));
    FileOutputFormat.setOutputPath(j, new Path(a[2]));
    j.setNumReduceTasks(cores);
    j.setOutputKeyClass(Text.class);
    j.setOutputValueClass(NullWritable.class);
    switch (a[0]) {
      case "wc", "agg" -> {
        j.setMapperClass(a[0].equals("wc") ? Wc.class : Agg.class);
        if (a[0].equals("agg")) j.setCombinerClass(LongSumReducer.class);
        j.setReducerClass(LongSumReducer.class);
        j.setOutputValueClass(LongWritable.class);
      }
      case "sort" -> {
        j.setInputFormatClass(KeyValueTextInputFormat.class); // no tabs in the data: the key is the line
        j.setMapperClass(Line.class);
        j.setPartitionerClass(TotalOrderPartitioner.class);
        TotalOrderPartitioner.setPartitionFile(j.getConfiguration(), new Path(a[4], "splits"));
        InputSampler.writePartitionFile(j, new InputSampler.SplitSampler<Text, Text>(10000));
      }
      case "grep" -> { j.setMapperClass(Grep.class); j.setNumReduceTasks(0); }
      default -> throw new IllegalArgumentException(a[0]);
    }
    System.exit(j.waitForCompletion(false) ? 0 : 1);
  }
}
