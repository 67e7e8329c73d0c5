// Reads what a user has typed, such as `width < 0.05, material = steel`, into a test of a trial. A word that
// compares nothing must occur in one of the trial's texts. It throws an Error with the cause.

const RELATIONS = {
  "<": (one, other) => one < other,
  "<=": (one, other) => one <= other,
  ">": (one, other) => one > other,
  ">=": (one, other) => one >= other,
  "=": (one, other) => one === other,
  "==": (one, other) => one === other,
  "!=": (one, other) => one !== other,
};

function comparison(run, name, relation, limit) {
  const column = run.named.find((each) => each.name === name);
  if (!column && NUMERAL.test(name)) throw new Error("Put the name first, as in “x > 0.2, x < 0.5”.");
  if (!column) throw new Error(`No column is named “${name}”.`);
  if (!limit) throw new Error(`Give a value after “${name} ${relation}”.`);
  if (/[<>]/.test(relation) && !NUMERAL.test(limit)) throw new Error(`“${limit}” is not a number.`);
  if (/[<>]/.test(relation) && !run.trials.some((trial) => NUMERAL.test(column.read(trial))))
    throw new Error(`“${name}” holds no single numbers.`);
  return (trial) => {
    const value = column.read(trial);
    if (value === undefined) return false;
    const numeric = NUMERAL.test(value) && NUMERAL.test(limit);
    return numeric ? RELATIONS[relation](Number(value), Number(limit)) : RELATIONS[relation](String(value), limit);
  };
}

function occurrence(word) {
  const wanted = word.toLowerCase();
  if (wanted === "ok" || wanted === "feasible") return (trial) => trial.status === "ok";
  return (trial) =>
    [trial.status, trial.cause ?? "", ...trial.cells, ...trial.notes.map(([, text]) => text)].some((text) =>
      text.toLowerCase().includes(wanted),
    ) || String(trial.id) === word;
}

function readFilter(run, typed) {
  const TERM = /("[^"]*"|[^\s,<>=!"]+)(?:\s*(<=|>=|==|!=|<|>|=)\s*("[^"]*"|[^\s,]*))?/g;
  if (/[<>=]\s*-?\d+,\d/.test(typed)) throw new Error("Write decimals with a point, as in 0.5.");
  const bare = (word) => word.replace(/^"(.*)"$/, "$1");
  const tests = [...typed.matchAll(TERM)]
    .filter(([whole]) => whole !== "and" && whole !== "&&")
    .map(([, name, relation, limit]) =>
      relation ? comparison(run, bare(name), relation, bare(limit)) : occurrence(bare(name)),
    );
  return (trial) => tests.every((test) => test(trial));
}
