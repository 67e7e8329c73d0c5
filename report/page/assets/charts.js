// The objective against each parameter, and parallel coordinates. Chart.js draws both.

function colour(name, alpha = "") {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim() + alpha;
}

// The best half, and the rest evenly, of trials that are in order of merit.
function fewer(trials, most) {
  if (trials.length <= most) return trials;
  const half = most / 2;
  const step = (trials.length - half) / half;
  return Array.from({ length: most }, (_, i) => trials[i < half ? i : half + Math.floor((i - half) * step)]);
}

function labelsOf(column, trials) {
  const labels = new Set(trials.map(column.read).filter((value) => value !== undefined));
  return [...labels].sort((one, other) => one.localeCompare(other, "en", { numeric: true }));
}

function clamped(column, value) {
  return column.least < column.most ? Math.min(Math.max(value, column.least), column.most) : value;
}

function cut(text, length) {
  return text.length > length ? `${text.slice(0, length - 1)}…` : text;
}

// Logarithms are taken here, so that one kind of axis serves, whose ticks never crowd.
function axisOf(column, trials) {
  const labels = column.kind === "label" && labelsOf(column, trials);
  const place = (trial) => {
    const value = column.read(trial);
    if (value === undefined) return Number.NaN;
    if (labels) return labels.indexOf(value);
    return column.log ? Math.log10(clamped(column, value)) : clamped(column, value);
  };
  const text = (at, digits = 3) => (labels ? cut(labels[at] ?? "", 12) : rounded(column.log ? 10 ** at : at, digits));
  return { labels, place, text };
}

function extentOf(axis, trials) {
  const places = trials.map(axis.place).filter(Number.isFinite);
  return [places.reduce((a, b) => Math.min(a, b), Infinity), places.reduce((a, b) => Math.max(a, b), -Infinity)];
}

function scaleOf(column, axis, trials) {
  const [least, most] = extentOf(axis, trials);
  const scale = { type: "linear", grid: { color: colour("rule"), drawBorder: false } };
  if (least < most) Object.assign(scale, { suggestedMin: least, suggestedMax: most });
  scale.title = { display: true, text: cut(column.name, 30) };
  scale.ticks = {
    maxTicksLimit: 6,
    maxRotation: 0,
    autoSkipPadding: 10,
    callback: (at) => axis.text(at, column.log ? 3 : 12),
  };
  if (column.log && most - least > 1.5) scale.ticks.precision = 0;
  if (!axis.labels) return scale;
  scale.afterBuildTicks = (built) => {
    built.ticks = axis.labels.map((_, value) => ({ value }));
  };
  return { ...scale, min: -0.5, max: axis.labels.length - 0.5 };
}

function canvasIn(box, className, description) {
  const canvas = element("canvas", { role: "img", ariaLabel: description });
  box.append(element("div", { className }, canvas));
  return canvas;
}

// Chart.js hears no click outside its frame, where half of a point on the edge lies.
function pickableChart(canvas, type, datasets, scales, trialAt, pick) {
  const plugins = { legend: { display: false }, tooltip: { enabled: false } };
  const options = { animation: false, maintainAspectRatio: false, events: [], plugins, scales };
  const chart = new Chart(canvas, { type, data: { datasets }, options });
  const trialUnder = (event) => trialAt({ x: event.offsetX, y: event.offsetY }, chart);
  canvas.onclick = (event) => trialUnder(event) && pick(trialUnder(event));
  canvas.onmousemove = (event) => {
    canvas.style.cursor = trialUnder(event) ? "pointer" : "";
  };
  return chart;
}

function drawSlice(box, view, column, trials, pick) {
  const REACH_PX = 18;
  const across = axisOf(column, view.run.trials);
  const up = axisOf(view.objective, trials);
  // Labels are spread a little, or their points would hide each other.
  const spread = (trial) => (across.labels ? ((((trial.id ?? 0) * 0.618) % 1) - 0.5) * 0.4 : 0);
  const points = (some) =>
    some
      .map((trial) => ({ x: across.place(trial) + spread(trial), y: up.place(trial), trial }))
      .filter(({ x, y }) => Number.isFinite(x + y));
  const dots = (some, backgroundColor, pointRadius) => ({
    data: points(some),
    backgroundColor,
    pointRadius,
    borderWidth: 0,
    clip: 8,
  });
  const radius = trials.length > 400 ? 1.8 : 3;
  const isBest = (trial) => trial.id === view.run.best || (trial.onFront && view.run.recorded > 0);
  const datasets = [
    dots([], colour("red", "90"), 8),
    dots(trials.filter(isBest), colour("green"), view.run.members.length > 0 ? radius : 5),
    dots(
      trials.filter((trial) => trial.status === "ok" && !isBest(trial)),
      colour("blue", "b0"),
      radius,
    ),
    dots(
      trials.filter((trial) => trial.status !== "ok" && !isBest(trial)),
      colour("orange", "b0"),
      radius,
    ),
  ];
  const trialAt = (event, chart) => {
    let nearest = { distance: REACH_PX };
    for (const { x, y, trial } of datasets.flatMap(({ data }) => data)) {
      const distance = Math.hypot(
        chart.scales.x.getPixelForValue(x) - event.x,
        chart.scales.y.getPixelForValue(y) - event.y,
      );
      if (distance < nearest.distance) nearest = { trial, distance };
    }
    return nearest.trial;
  };
  const best = trials.find((trial) => column.read(trial) !== undefined);
  const description = `A chart of ${view.objective.name} against ${column.name}.${best ? ` The best trial has ${rounded(column.read(best))}.` : ""}`;
  const scales = { x: scaleOf(column, across, view.run.trials), y: scaleOf(view.objective, up, trials) };
  const chart = pickableChart(canvasIn(box, "canvas", description), "scatter", datasets, scales, trialAt, pick);
  return { chart, pointsOf: (trial) => points([trial]) };
}

// Each axis runs from the least to the most of all the trials, so a filter leaves it as it is.
function drawParallel(box, view, columns, trials, pick) {
  const AXIS_PX = 84;
  const axes = columns.map((column) => {
    const axis = axisOf(column, view.run.trials);
    const [least, most] = extentOf(axis, view.run.trials);
    const ends = [least, most].map((at) => (Number.isFinite(at) ? axis.text(at) : ""));
    return {
      name: column.name,
      ends,
      height: (trial) => (most > least ? (axis.place(trial) - least) / (most - least) : 0.5 + 0 * axis.place(trial)),
    };
  });
  const pointsOf = (trial) => axes.map((axis, x) => ({ x, y: axis.height(trial) }));
  const line = (data, borderColor, borderWidth, trial) => ({
    data,
    borderColor,
    borderWidth,
    pointRadius: 0,
    pointHoverRadius: 0,
    clip: 4,
    trial,
  });
  const good = Math.ceil(trials.length / 10);
  const colourOf = (trial, rank) =>
    trial.status !== "ok" ? colour("orange", "40") : rank < good ? colour("blue", "d0") : colour("grey", "70");
  const datasets = [
    line([], colour("red"), 3),
    ...trials.map((trial, rank) => line(pointsOf(trial), colourOf(trial, rank), 1.2, trial)),
  ];
  const trialAt = (event, chart) => {
    const x = Math.min(Math.max(chart.scales.x.getValueForPixel(event.x), 0), axes.length - 1.001);
    const y = chart.scales.y.getValueForPixel(event.y);
    const left = Math.floor(x);
    let nearest = { distance: 0.04 };
    for (const { data, trial } of datasets.slice(1)) {
      const distance = Math.abs(data[left].y + (x - left) * (data[left + 1].y - data[left].y) - y);
      if (distance < nearest.distance) nearest = { trial, distance };
    }
    return nearest.trial;
  };
  const ends = (position, callback) => ({
    type: "linear",
    position,
    min: 0,
    max: axes.length - 1,
    grid: { color: colour("faint"), drawBorder: false },
    ticks: { stepSize: 1, autoSkip: false, maxRotation: 0, callback },
  });
  const scales = {
    x: ends("bottom", (x) => [axes[x].ends[0], cut(axes[x].name, 12)]),
    top: { ...ends("top", (x) => axes[x].ends[1]), axis: "x" },
    y: { type: "linear", display: false, min: 0, max: 1 },
  };
  const canvas = canvasIn(
    box,
    "canvas axes",
    `Parallel coordinates of ${trials.length} trials, over ${axes.map(({ name }) => name).join(", ")}. The table has their values.`,
  );
  canvas.parentNode.style.minWidth = `${AXIS_PX * axes.length}px`;
  return { chart: pickableChart(canvas, "line", datasets, scales, trialAt, pick), pointsOf };
}

function makeCharts(pick) {
  const MOST_DOTS = 1500;
  const MOST_LINES = 300;
  const STEP = 12;
  const box = element("div");
  let drawn = []; // the first dataset of each is the picked trial
  let first = 0; // of the parameters that are shown
  let chosen = 0; // the value's place

  function mark(picked) {
    for (const { chart, pointsOf } of drawn) {
      chart.data.datasets[0].data = picked ? pointsOf(picked) : [];
      chart.update();
    }
  }

  function choices(view) {
    const choose = (label, texts, selected, set) => {
      const onchange = ({ target }) => {
        set(target.selectedIndex);
        show(view);
      };
      const options = texts.map((text, i) => element("option", { selected: i === selected }, text));
      return texts.length > 1
        ? [element("label", { className: "note" }, `${label} `, element("select", { onchange }, ...options))]
        : [];
    };
    const count = view.run.plotted.length;
    const groups = Array.from(
      { length: Math.ceil(count / STEP) },
      (_, i) => `${i * STEP + 1} to ${Math.min((i + 1) * STEP, count)}`,
    );
    return element(
      "div",
      { className: "controls" },
      ...choose(
        "Value",
        view.run.values.map(({ name }) => name),
        chosen,
        (i) => {
          chosen = i;
        },
      ),
      ...choose("Parameters", groups, first / STEP, (i) => {
        first = i * STEP;
      }),
    );
  }

  function legend(...entries) {
    return element(
      "div",
      { className: "legend" },
      ...entries.map(([className, text]) => element("span", {}, element("i", { className }), text)),
    );
  }

  function show(view) {
    const { run } = view;
    box.style.minHeight = `${box.offsetHeight}px`; // or the page would jump while it is empty
    for (const { chart } of drawn) chart.destroy();
    drawn = [];
    Chart.defaults.color = colour("faint");
    Chart.defaults.font.family = "system-ui, sans-serif";
    view.objective = run.values[chosen];
    const trials = byMerit(
      run,
      view.objective,
    )(view.trials.filter((trial) => view.objective.read(trial) !== undefined));
    const columns = run.plotted.slice(first, first + STEP);
    const infeasible = trials.some(({ status }) => status !== "ok") ? [["orange", "infeasible"]] : [];
    const slices = element("div", { className: "slices" });
    const axes = element("div", { className: "table", tabIndex: 0 });
    const sampled = (most) =>
      trials.length > most
        ? [
            element(
              "p",
              { className: "note" },
              `These are the best ${most / 2} trials, and as many from among the rest.`,
            ),
          ]
        : [];
    const bests =
      run.recorded > 0
        ? [
            ["green", run.members.length > 0 ? "on the front" : "the answer"],
            ["blue", "other trials"],
          ]
        : [];
    const isCut = trials.map(view.objective.read).some((value) => clamped(view.objective, value) !== value);
    const allAxes = [...columns, ...run.values.slice(0, STEP)];
    box.replaceChildren(choices(view));
    if (columns.length > 0)
      box.append(
        element("h3", {}, `${view.objective.name} against each parameter`),
        legend(...bests, ...infeasible),
        slices,
        ...sampled(MOST_DOTS),
        ...(isCut
          ? [element("p", { className: "note" }, "The poorest values are drawn at the end of their axis.")]
          : []),
      );
    if (allAxes.length > 1) {
      box.append(
        element("h3", {}, "Parallel coordinates"),
        legend(["blue", `the best tenth by ${view.objective.name}`], ["grey", "the others"], ...infeasible),
        axes,
        ...sampled(MOST_LINES),
      );
      drawn.push(drawParallel(axes, view, allAxes, fewer(trials, MOST_LINES), pick));
    }
    drawn.push(...columns.map((column) => drawSlice(slices, view, column, fewer(trials, MOST_DOTS), pick)));
    box.style.minHeight = "";
    if (view.picked) mark(view.picked);
  }

  if (window.Chart) return { nodes: [box], show, mark };
  box.append(
    element("p", { className: "note" }, "Quadlink was built without Chart.js, so the trials have no charts here."),
  );
  return { nodes: [box], show() {}, mark() {} };
}
