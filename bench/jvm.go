package main

import (
	"context"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
)

// A jvmBudget is Hadoop's heap, and the buffers of each map and reduce task in it.
type jvmBudget struct{ heapMiB, sortMiB, reduceMiB int }

var (
	roomyJVM = jvmBudget{heapMiB: 3072 * cores(), sortMiB: 256, reduceMiB: 1500}
	tightJVM = jvmBudget{heapMiB: 384 * cores(), sortMiB: 128, reduceMiB: 128}
)

func sparkSQL(workload string) contender {
	if workload == "wc" {
		return spark("Spark SQL", "SparkSql", workload, cores())
	}
	return spark("Spark SQL", "SparkSql", workload, 4*cores())
}

func sparkRDD(workload string) contender { return spark("Spark RDD", "SparkRdd", workload, 4*cores()) }

func spark(name, class, workload string, partitions int) contender {
	return contender{
		name: name, peer: "spark", tools: []tool{jvmJobs}, results: "out/part-*", slow: true,
		commands: func(j job) [][]string {
			submit := []string{
				"env", "SPARK_HOME=" + j.sparkHome, "SPARK_LOCAL_IP=127.0.0.1", "SPARK_LOCAL_HOSTNAME=localhost",
				filepath.Join(j.sparkHome, "bin", "spark-submit"), "--master", fmt.Sprintf("local[%d]", cores()),
				"--driver-memory", "6g", "--driver-java-options", `"` + strings.Join(j.javaOptions(), `" "`) + `"`,
			}
			for _, setting := range []string{
				"ui.enabled=false", "driver.bindAddress=127.0.0.1", "driver.host=127.0.0.1", "local.dir=" + j.dir,
				"sql.catalogImplementation=in-memory", "sql.shuffle.partitions=" + strconv.Itoa(partitions),
				"serializer=org.apache.spark.serializer.KryoSerializer", "shuffle.compress=false",
				"shuffle.spill.compress=false", "hadoop.fs.local.block.size=134217728",
			} {
				submit = append(submit, "--conf", "spark."+setting)
			}
			return single(submit, []string{"--class", class, j.jobsJar(), workload, j.input.dir, "out", pattern, strconv.Itoa(partitions)})
		},
	}
}

func hadoop(workload string, budget jvmBudget) contender {
	return contender{
		name: "Hadoop", peer: "hadoop", tools: []tool{jvmJobs}, results: "out/part-*", slow: true,
		commands: func(j job) [][]string {
			return single([]string{"java", fmt.Sprintf("-Xmx%dm", budget.heapMiB)}, j.javaOptions(), []string{
				"-cp", j.hadoopClassPath, "HadoopMr", workload, j.input.dir, "out", pattern,
				j.dir, strconv.Itoa(cores()), strconv.Itoa(budget.sortMiB), strconv.Itoa(budget.reduceMiB),
			})
		},
	}
}

func (j job) javaOptions() []string {
	logging := filepath.Join(j.repo, "bench", "jvm", "log4j2.properties")
	return []string{"-XX:+UseParallelGC", "-Djava.io.tmpdir=" + j.dir, "-Dlog4j2.configurationFile=file:" + logging}
}

func (w *workspace) jobsJar() string { return filepath.Join(w.dir, "bin", "jobs.jar") }

// jvmJobs installs Spark, which brings Hadoop's local runner, and compiles the jobs of both.
var jvmJobs = tool{"Spark and Hadoop", func(ctx context.Context, w *workspace) (string, error) {
	if err := w.installFromConda(ctx, "pyspark"); err != nil {
		return "", err
	}
	homes, err := findFiles(w.conda("pyspark", "lib"), "python3.*/site-packages/pyspark")
	if err != nil {
		return "", err
	}
	w.sparkHome = homes[0]
	if err := w.compileJVMJobs(ctx); err != nil {
		return "", err
	}
	// Hadoop gets only the jars that it needs, since each one slows its start.
	classPath := []string{w.jobsJar()}
	for _, library := range []string{"hadoop-client", "slf4j-api", "jcl-over-slf4j", "log4j"} {
		jars, err := findFiles(w.sparkHome, "jars/"+library+"-*.jar")
		if err != nil {
			return "", err
		}
		classPath = append(classPath, jars...)
	}
	w.hadoopClassPath = strings.Join(classPath, ":")
	return w.jvmVersions(ctx)
}}

func (w *workspace) compileJVMJobs(ctx context.Context) error {
	sources, err := findFiles(w.repo, "bench/jvm/*.java")
	if err != nil {
		return err
	}
	classes := filepath.Join(w.dir, "bin", "classes")
	javac := []string{"-proc:none", "-nowarn", "-cp", filepath.Join(w.sparkHome, "jars", "*"), "-d", classes}
	if _, err := firstLine(ctx, "javac", append(javac, sources...)...); err != nil {
		return err
	}
	_, err = firstLine(ctx, "jar", "cf", w.jobsJar(), "-C", classes, ".")
	return err
}

func (w *workspace) jvmVersions(ctx context.Context) (string, error) {
	var versions []string
	for _, library := range []string{"spark-core", "hadoop-client-api"} {
		jars, err := findFiles(w.sparkHome, "jars/"+library+"*.jar")
		if err != nil {
			return "", err
		}
		versions = append(versions, strings.TrimSuffix(filepath.Base(jars[0]), ".jar"))
	}
	java, err := firstLine(ctx, "java", "--version")
	return strings.Join(append(versions, java), ", "), err
}
