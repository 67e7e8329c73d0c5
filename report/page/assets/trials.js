// The trials that a page holds. report/run/explorer.c writes them as JSON:
//
//   folder, total   the run folder's name, and the count of the trials that have ended
//   best            the answer's id, or null
//   noisy           whether the fitness is
//   parameters      for each: name, and items if it is a list; kind "number", "label" or "text"; log; share
//   values          for each: name, and for an objective its goal and the least, most and log of its axis
//   trials          for each: id, status, its place in the order of ending, node, when it ended, seconds, a text
//                   for each parameter and value, and optionally {notes, cause, files, moreFiles}
//   members         of the front: id, status, and those texts
//   steps           for each that has finished: its trial's id, name, node and seconds
//
// A trial's key is its id. A member's is -2 less its place, since the fronts of old runs have no ids.

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const NUMERAL = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;

function rounded(value, digits = 6) {
  if (typeof value !== "number" || (Number.isInteger(value) && Math.abs(value) < 1e15)) return String(value);
  const size = Math.abs(value);
  const short = Number(value.toPrecision(digits));
  return size >= 1e7 || size < 1e-4 ? short.toExponential() : String(short);
}

// A column gives a trial's number or text, and undefined where it has none.
function cellColumn(about, place, item) {
  const read = (trial) => {
    const cell = trial.cells[place]?.trim();
    const text = item === undefined ? cell : cell?.split(" ")[item];
    if (!text) return undefined;
    return about.kind === "number" && NUMERAL.test(text) ? Number(text) : text;
  };
  return { ...about, name: item === undefined ? about.name : `${about.name}[${item}]`, read };
}

function parameterColumns(parameters) {
  const MOST_ITEMS = 200;
  const LISTED_ITEMS = 8;
  const listed = [];
  const plotted = [];
  parameters.forEach((about, place) => {
    const whole = cellColumn(about.items ? { ...about, kind: "text" } : about, place);
    const length = about.kind === "text" ? 0 : Math.min(about.items ?? 0, MOST_ITEMS);
    const items = Array.from({ length }, (_, item) => cellColumn(about, place, item));
    listed.push(...(length > 0 && length <= LISTED_ITEMS ? items : [whole]));
    if (about.kind !== "text") plotted.push(...(about.items ? items : [whole]));
  });
  return { listed, plotted };
}

function noteColumns(trials) {
  const names = new Set(trials.flatMap((trial) => trial.notes.map(([name]) => name)));
  return [...names].map((name) => ({
    name,
    read(trial) {
      const text = trial.notes.find(([other]) => other === name)?.[1];
      return NUMERAL.test(text) && !/^0\d|^\d{16}/.test(text) ? Number(text) : text;
    },
  }));
}

function readRun() {
  const run = JSON.parse(document.getElementById("trials").textContent);
  const byKey = new Map();
  const trials = run.trials.map(([id, status, place, node, ended, seconds, cells, more]) => {
    const trial = { id, status, place, node, ended, seconds, cells, notes: [], files: [], steps: [], ...more };
    byKey.set(id, trial);
    return trial;
  });
  for (const [id, ...step] of run.steps) byKey.get(id)?.steps.push(step);
  run.members.forEach(([id, status, cells], place) => {
    if (!byKey.has(id)) trials.push({ id: id ?? undefined, status, cells, notes: [], files: [], steps: [] });
    const trial = byKey.get(id) ?? trials.at(-1);
    trial.onFront = true;
    byKey.set(-2 - place, trial);
  });

  const field = (name) => ({ name, read: (trial) => trial[name] });
  const values = run.values.map((about, i) => cellColumn({ ...about, kind: "number" }, run.parameters.length + i));
  const { listed, plotted } = parameterColumns(run.parameters);
  const notes = noteColumns(trials);
  const timing = run.trials.length > 0 ? [field("node"), field("seconds")] : [];
  const MOST_NOTES = 12;
  const columns = [field("id"), field("status"), ...values, ...listed, ...notes.slice(0, MOST_NOTES), ...timing];
  plotted.sort((one, other) => (other.share ?? 0) - (one.share ?? 0));
  const named = [...columns, ...plotted, ...notes, field("cause")];
  return { ...run, recorded: run.trials.length, trials, byKey, values, columns, plotted, named };
}

// Orders trials from the best: the front, then the other feasible ones, each by the objective.
function byMerit(run, objective = run.values[0]) {
  const sign = objective.goal === "maximize" ? -1 : 1;
  const group = (trial) => (trial.id === run.best || trial.onFront ? 0 : ({ ok: 1, infeasible: 2 }[trial.status] ?? 3));
  const keyed = (trial) => ({ trial, group: group(trial), cost: sign * objective.read(trial) });
  return (trials) =>
    trials
      .map(keyed)
      .sort((one, other) => one.group - other.group || one.cost - other.cost)
      .map(({ trial }) => trial);
}
