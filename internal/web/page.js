// Shows the report that the page came with and, while the job runs, each that the server sends.

const mostRunning = 10;
const mostOpen = 3; // failures
const mostCounters = 1000;

let report;
let chosenStage; // of the partition chart, once the reader has picked one

function show(next) {
  report = { counters: {}, advice: [], stages: [], running: [], failures: [], workers: [], ...next };
  const oneNode = new Set(report.workers.map((w) => w.node)).size === 1;
  for (const w of report.workers) w.name = oneNode ? `worker ${w.number}` : `${w.node}/${w.number}`;
  for (const part of [showHeading, showFindings, showStages, showTimeline, showPartitions, showRunning, showFailures, showCounters]) part();
}

/** Hides a section that has nothing to show, and returns whether it has. */
const reveal = (section, wanted) => !($(section).hidden = !wanted);

function showState(state) {
  $("#state").textContent = $("#state").className = state;
  document.title = `${report.program}: ${state}`;
}

function showHeading() {
  showState(report.state);
  fill($("#program"), [report.program], (text) => text);
  fill($("#about"), [listed(report.output && `Output in ${report.output}`, `started ${new Date(report.started).toLocaleString()}`)], (text) => text);
  const volume = (v) => [bytes(v.bytes), count(v.records, "record")];
  const totals = [
    ["Time", seconds(report.seconds), ""], ["Read", ...volume(report.read)], ["Wrote", ...volume(report.wrote)],
    ...[["Failed attempts", report.failed_attempts], ["Lost attempts", report.lost_attempts], ["Backups", report.backups], ["Skipped records", report.skipped_records]]
      .filter(([, n]) => n > 0).map(([name, n]) => [name, number(n), ""]),
  ];
  fill($("#totals"), totals, () => totals.map(([name, figure, rest]) =>
    element("div", element("dt", name), element("dd", element("b", figure), element("span.quiet", rest)))));
}

function showFindings() {
  const sentence = (text) => text[0].toUpperCase() + text.slice(1);
  fill($("#findings"), [report.error, report.advice], ([error, advice]) => [
    ...(error ? [element("p.finding.error", element("b", error))] : []),
    ...advice.map((a) => element("p.finding", element("b", sentence(a.finding)), element("span.quiet", `${sentence(a.try)}.`))),
  ]);
}

function showStages() {
  if (!reveal("#stages", report.stages.length)) return;
  const rows = report.stages.map((s, i) => element("li",
    element("b.name", s.name), bar(s.fraction, i), element("span", percent(s.fraction)),
    element("span.quiet", listed(
      `${number(s.finished)}/${count(s.tasks, "task")}`, s.kept && `${number(s.kept)} kept`,
      s.fraction && s.bytes && bytes(s.fraction * s.bytes), s.bytes_per_second >= 1 && `${bytes(s.bytes_per_second)}/s`,
      s.seconds_left ? `${roughly(Math.ceil(s.seconds_left))} left` : s.fraction === 1 && s.seconds && `took ${seconds(s.seconds)}`,
    ), element("span.bad", s.failures ? ` ·\u00a0${number(s.failures)}\u00a0failed` : ""))));
  $("#stages ol").replaceChildren(...rows);
  drawGraph($("#stages svg"), rows, report.stages);
}

function showTimeline() {
  if (!reveal("#timeline", report.workers.length)) return;
  const endings = new Set(report.workers.flatMap((w) => (w.timeline ?? []).map((span) => span.ending)));
  const keys = [
    ...report.stages.slice(0, 4).map((s, i) => ["■", stageColor(i), s.name + (i + 4 < report.stages.length ? `, ${report.stages[i + 4].name} …` : "")]),
    ...Object.keys(endingColors).filter((ending) => endings.has(ending)).map((ending) => [endingMarks[ending] ?? "■", endingColors[ending], ending]),
    ...(report.backups ? [[backupMark, "--ink", "backup"]] : []),
  ];
  fill($("#timeline .legend"), keys, () => keys.map(([mark, color, name]) => element("li", tinted(element("b", mark), color), name)));
  drawTimeline($("#timeline canvas"), $("#timeline .readout"), report);
}

function showPartitions() {
  const measured = [...report.stages.keys()].filter((i) => report.stages[i].partition_records?.some(Boolean));
  if (!reveal("#partitions", measured.length)) return;
  const heat = (i) => report.stages[i].hot_keys?.[0].records ?? 0;
  const index = chosenStage ?? measured.reduce((hottest, i) => (heat(i) > heat(hottest) ? i : hottest));
  const stage = report.stages[index];
  const select = $("#stage");
  fill(select, measured, () => measured.map((i) => new Option(report.stages[i].name, i)));
  Object.assign(select, { value: index, hidden: measured.length < 2 });
  reveal("#partitions table", stage.hot_keys);
  fill($("#partitions table"), [stage.name, stage.hot_keys ?? [], going()], ([name, keys]) => table(
    [[going() ? "Commonest keys so far" : "Commonest keys", ""], ["Task", ".name"], ["Records", ".number"]],
    keys.map((k) => [element("code", k.key), `${name}-${k.task}`, percent(k.share)])));
  drawPartitions($("#partitions canvas"), $("#partitions .readout"), stage, index, $("#unit").value);
}

function showRunning() {
  if (!reveal("#running", report.running.length)) return;
  $("#running table").replaceChildren(...table(
    [["Task", ".name"], ["Worker", ".optional"], ["Time", ".number"], ["Progress", ""], ["Input and status", ""]],
    report.running.slice(0, mostRunning).map((a) => [
      taskName(report, a) + (a.backup ? ` ${backupMark}` : ""), report.workers[a.worker].name, seconds(a.seconds),
      bar(a.fraction, a.stage), listed(a.input || (a.bytes && bytes(a.bytes)), a.status)])));
}

/** Keeps the elements of failures that are already shown, so that they stay open or shut. */
function showFailures() {
  if (!reveal("#failures", report.failures.length)) return;
  const all = report.failed_attempts + report.lost_attempts;
  $("#failures p").textContent = all > report.failures.length ? `The last ${number(report.failures.length)} of ${number(all)}.` : "";
  const list = $("#failures div");
  const first = all - report.failures.length;
  report.failures.forEach((f, i) => {
    if (first + i <= (list.firstChild?.serial ?? -1)) return;
    const details = [["input", f.input], ["in", f.frames], ["stderr", f.stderr], ["status", f.status], ["try", f.hint]].filter(([, text]) => text);
    list.prepend(Object.assign(element("details",
      element("summary", element("b", taskName(report, f)), " ", element("span.bad", f.message), " ",
        element("span.quiet", listed(f.lost && "lost", `at ${seconds(f.start + f.seconds)} on ${report.workers[f.worker].name}`))),
      element("dl", ...details.flatMap(([label, text]) => [element("dt", label), element("dd", element(label === "stderr" ? "pre" : "span", text))])),
    ), { serial: first + i, open: i >= report.failures.length - mostOpen }));
  });
  while (list.childElementCount > report.failures.length) list.lastChild.remove();
}

function showCounters() {
  const counters = Object.entries(report.counters);
  if (!reveal("#counters", counters.length)) return;
  const rows = counters.slice(0, mostCounters).map(([name, n]) => [name, number(n)]);
  if (counters.length > mostCounters) rows.push([`and ${number(counters.length - mostCounters)} more, in the JSON form`, ""]);
  fill($("#counters table"), rows, () => table([["Name", ""], ["Total", ".number"]], rows));
}

const going = () => report.state === "starting" || report.state === "running";

function listen() {
  const events = new EventSource(`events${location.search}`);
  events.onmessage = (event) => {
    show(JSON.parse(event.data));
    if (!going()) events.close();
  };
  events.onerror = () => showState("out of touch");
}

$("#stage").onchange = (event) => showPartitions((chosenStage = Number(event.target.value)));
$("#unit").onchange = showPartitions;
const redraw = () => [showStages, showTimeline, showPartitions].forEach((part) => part());
addEventListener("resize", redraw);
matchMedia("(prefers-color-scheme: dark)").onchange = redraw;

show(JSON.parse($("#report").textContent));
if (going()) listen();
