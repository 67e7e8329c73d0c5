// Joins the filter, the table, the charts and the panel, and renews them when a live page changes.

function startExplorer() {
  const TYPING_MS = 200;
  const view = { run: readRun() }; // and the trials that pass the filter, and the one that is picked
  const panel = element("dialog", { ariaLabel: "The chosen trial" });
  const table = makeTable(pick);
  const charts = makeCharts(pick);
  const typed = element("input", {
    type: "search",
    ariaLabel: "Filter the trials",
    spellcheck: false,
    autocapitalize: "none",
  });
  const frontOnly = element("input", { type: "checkbox" });
  const frontChoice = element("label", { className: "note" }, frontOnly, " Only the front");
  const count = element("p", { className: "note", role: "status" });

  function mark(trial, id) {
    view.picked = trial;
    table.mark(trial);
    charts.mark(trial);
    highlightMarks((key) => key === id || (trial && view.run.byKey.get(key) === trial));
  }

  function pick(trial, id = trial.id) {
    showDetails(panel, view.run, trial, id);
    mark(trial, id);
  }

  function describe(run) {
    const all = run.trials.length;
    const passed = view.trials.length < all ? `${view.trials.length} of ${all} pass the filter. ` : "";
    const sample =
      run.total > run.recorded
        ? `The page holds a sample of ${run.recorded} of the ${run.total} trials, and evaluations.csv has all. `
        : "";
    return `${passed}${sample}Click a row, or a point of any chart, to see the whole trial.`;
  }

  function show() {
    const { run } = view;
    let passes = () => true;
    let fault;
    try {
      passes = readFilter(run, typed.value);
    } catch (error) {
      fault = error.message;
    }
    view.trials = run.trials.filter((trial) => passes(trial) && (trial.onFront || !frontOnly.checked));
    const [objective] = run.values;
    const [example] = run.plotted.filter(({ kind }) => kind === "number");
    typed.placeholder = `Filter, as in ${objective.name} < 5, ${example ? `${example.name} >= 0.1` : "status = ok"}`;
    frontChoice.hidden = run.members.length === 0 || run.recorded === 0;
    count.textContent = fault ?? describe(run);
    count.className = fault ? "red" : "note";
    table.show(view);
    charts.show(view);
  }

  function filter() {
    table.rewind();
    show();
  }

  let timer;
  typed.oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(filter, TYPING_MS);
  };
  frontOnly.onchange = filter;
  panel.onclose = () => mark();
  addEventListener("keydown", (event) => event.key === "Escape" && panel.close());
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", show);
  enablePicking((key) => pick(view.run.byKey.get(key), key >= 0 ? key : undefined));
  document.addEventListener("quadlink-change", () => {
    view.run = readRun();
    view.picked = view.picked && view.run.trials.find(({ id }) => id === view.picked.id);
    show();
    if (view.picked) mark(view.picked, view.picked.id);
  });
  const controls = element("div", { className: "controls" }, typed, frontChoice);
  document.getElementById("explorer").append(controls, count, ...table.nodes, ...charts.nodes, panel);
  show();
}

// The copy in which follow.js reads the next version is never seen.
if (window.name !== "quadlink-next-version") startExplorer();
