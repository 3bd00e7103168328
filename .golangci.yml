version: "2"

linters:
  default: standard
  enable: [depguard, errorlint, gocritic, misspell, nolintlint, revive, unconvert, unparam]
  settings:
    # The floors of docs/architecture.md. Imports never run upward.
    depguard:
      rules:
        values:
          files:
            - "**/internal/column/**"
            - "**/internal/format/{compression,jsonscan,arrow}/**"
            - "**/internal/control/plan/**"
            - "**/internal/exec/{large,lazy,process,watch}/**"
            - "**/internal/ui/{human,status,usage}/**"
            - "**/internal/face/words/**"
            - "!$test"
          deny:
            - {pkg: github.com/quern-mr/quern/internal/storage, desc: values and plain data know no files}
            - {pkg: github.com/quern-mr/quern/internal/step, desc: values and plain data know no files}
            - {pkg: github.com/quern-mr/quern/internal/cluster, desc: values and plain data know no files}
            - {pkg: github.com/quern-mr/quern/internal/format/csv, desc: values and plain data know no files}
            - {pkg: github.com/quern-mr/quern/internal/format/parquet, desc: values and plain data know no files}
            - {pkg: github.com/quern-mr/quern/internal/exec/shuffle, desc: values and plain data know no files}
            - {pkg: github.com/quern-mr/quern/internal/exec/task, desc: values and plain data know no files}
        only-cli-links-s3:
          files: ["!**/internal/ui/cli/**", "!**/bench/latency/**", "!$test"]
          deny:
            - {pkg: github.com/quern-mr/quern/internal/storage/store/s3, desc: the classic plugins must not link it}
        floors-0-and-1:
          files:
            - "**/internal/column/**"
            - "**/internal/format/**"
            - "**/internal/storage/{store,input,output,manifest,libraries}/**"
            - "**/internal/control/{plan,depend}/**"
            - "**/internal/exec/{large,lazy,process,watch,reads,shuffle}/**"
            - "**/internal/ui/{human,status,usage,diagnose}/**"
            - "!$test"
          deny:
            - {pkg: github.com/quern-mr/quern/internal/exec/task, desc: it is above floor 1}
            - {pkg: github.com/quern-mr/quern/internal/control/journal, desc: it is above floor 1}
            - {pkg: github.com/quern-mr/quern/internal/control/recipe, desc: it is above floor 1}
            - {pkg: github.com/quern-mr/quern/internal/control/resume, desc: it is above floor 1}
            - {pkg: github.com/quern-mr/quern/internal/control/schedule, desc: it is above floor 1}
            - {pkg: github.com/quern-mr/quern/internal/storage/spool, desc: it is above floor 1}
            - {pkg: github.com/quern-mr/quern/internal/ui/progress, desc: it is above floor 1}
        floors-0-to-2:
          files:
            - "**/internal/{column,format,storage}/**"
            - "**/internal/control/{plan,depend,journal,recipe,resume,schedule}/**"
            - "**/internal/exec/{large,lazy,process,watch,reads,shuffle,task}/**"
            - "**/internal/ui/{human,status,usage,diagnose,progress}/**"
            - "**/internal/face/shell/**"
            - "!$test"
          deny:
            - {pkg: google.golang.org/grpc, desc: it is above floor 2}
            - {pkg: github.com/quern-mr/quern/internal/cluster, desc: it is above floor 2}
            - {pkg: github.com/quern-mr/quern/internal/step, desc: it is above floor 2}
            - {pkg: github.com/quern-mr/quern/internal/control/graph, desc: it is above floor 2}
            - {pkg: github.com/quern-mr/quern/internal/control/coordinator, desc: it is above floor 2}
            - {pkg: github.com/quern-mr/quern/internal/control/driver, desc: it is above floor 2}
            - {pkg: github.com/quern-mr/quern/internal/exec/subprocess, desc: it is above floor 2}
            - {pkg: github.com/quern-mr/quern/internal/exec/worker, desc: it is above floor 2}
            - {pkg: github.com/quern-mr/quern/internal/face, desc: it is above floor 2}
            - {pkg: github.com/quern-mr/quern/internal/ui/cli, desc: it is above floor 2}
            - {pkg: github.com/quern-mr/quern/internal/ui/console, desc: it is above floor 2}
            - {pkg: github.com/quern-mr/quern/internal/ui/web, desc: it is above floor 2}
        pure:
          files: ["**/internal/*/{schedule,recipe}/**", "!$test"]
          list-mode: strict
          allow: [cmp, fmt, maps, slices, time, github.com/quern-mr/quern/internal/control/plan]
        floor-3:
          files: ["**/internal/*/{coordinator,worker,node,transfer}/**", "!$test"]
          deny:
            - pkg: github.com/quern-mr/quern/internal/control/coordinator
              desc: these three know each other only through mrpb
            - pkg: github.com/quern-mr/quern/internal/cluster/node
              desc: these three know each other only through mrpb
            - pkg: github.com/quern-mr/quern/internal/exec/worker
              desc: these three know each other only through mrpb
        below-floor-4:
          files: ["**/internal/*/{coordinator,worker,node,transfer,graph,dataflow,subprocess}/**", "**/internal/step/**", "**/src/**", "!$test"]
          deny:
            - pkg: github.com/quern-mr/quern/internal/ui/cli
              desc: it is above floor 3
            - pkg: github.com/quern-mr/quern/internal/face/command
              desc: it is above floor 3
            - pkg: github.com/quern-mr/quern/internal/ui/console
              desc: it is above floor 3
            - pkg: github.com/quern-mr/quern/internal/control/driver
              desc: it is above floor 3
            - pkg: github.com/quern-mr/quern/internal/face/hadoop
              desc: it is above floor 3
            - pkg: github.com/quern-mr/quern/internal/cluster/launch
              desc: it is above floor 3
            - pkg: github.com/quern-mr/quern/internal/ui/web
              desc: it is above floor 3
        floor-4:
          files: ["**/internal/*/{driver,launch,web,console,command,hadoop,script}/**", "!$test"]
          deny:
            - pkg: github.com/quern-mr/quern/internal/ui/cli
              desc: it is above floor 4
        helpers-of-tests:
          files: ["**/internal/*/{awkward,doctest,effort,s3test}/**"]
          deny:
            - pkg: github.com/quern-mr/quern
              desc: the tests of any floor may use these, so they use none
        only-tests-link-helpers:
          files: ["!$test"]
          deny:
            - pkg: github.com/quern-mr/quern/internal/testing/doctest
              desc: it is for tests
            - pkg: github.com/quern-mr/quern/internal/testing/effort
              desc: it is for tests
            - pkg: github.com/quern-mr/quern/internal/testing/s3test
              desc: it is for tests
        faces:
          files: ["**/internal/ui/cli/**", "!$test"]
          deny:
            - pkg: github.com/quern-mr/quern/internal/face/command
              desc: cli serves every face, and knows none
            - pkg: github.com/quern-mr/quern/internal/face/hadoop
              desc: cli serves every face, and knows none
        examples:
          files: ["**/examples/**", "!$test"]
          deny:
            - pkg: github.com/quern-mr/quern/internal
              desc: an example uses the public API alone
            - pkg: unsafe
              desc: an example stays plain

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
