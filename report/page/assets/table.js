// The table of trials, which sorts by any column and is shown a page at a time.

function makeTable(pick) {
  const PAGE_ROWS = 15;
  const CELL_LENGTH = 80;
  const box = element("div", { className: "table trials" });
  const controls = element("div", { className: "controls" });
  let sorting; // the column's place, and 1 or -1; undefined puts the best first
  let first = 0;
  let last; // what it was last given

  function sorted({ run, trials }) {
    const column = run.columns[sorting?.place];
    if (!column) return byMerit(run)(trials);
    const rank = (value) => (typeof value === "number" ? 0 : value === undefined ? 2 : 1);
    const order = (one, other) => rank(one) - rank(other) || sorting.sign * ((one > other) - (one < other));
    return trials
      .map((trial) => [column.read(trial), trial])
      .sort(([one], [other]) => order(one, other))
      .map(([, trial]) => trial);
  }

  function heading(column, place) {
    const onclick = () => {
      sorting = { place, sign: sorting?.place === place ? -sorting.sign : 1 };
      first = 0;
      show(last);
      box.querySelectorAll("button")[place].focus();
    };
    const cell = element("th", { scope: "col" }, element("button", { onclick }, column.name));
    if (typeof last.trials.map(column.read).find((value) => value !== undefined) === "number") cell.className = "r";
    if (sorting?.place === place) cell.ariaSort = sorting.sign > 0 ? "ascending" : "descending";
    return cell;
  }

  function cellOf(column, trial) {
    const value = column.read(trial) ?? "";
    const short = (word) =>
      word.length > 12 && word.includes(".") && NUMERAL.test(word) ? rounded(Number(word), 3) : word;
    const text = typeof value === "number" ? rounded(value) : value.split(" ", CELL_LENGTH).map(short).join(" ");
    const className = typeof value === "number" ? "r" : text.length > 24 ? "long" : "";
    const cell = element("td", { className }, text.length > CELL_LENGTH ? `${text.slice(0, CELL_LENGTH)}…` : text);
    cell.dataset.name = column.name;
    return cell;
  }

  function rowOf(trial) {
    const onclick = () => pick(trial);
    const onkeydown = (event) => event.key === "Enter" && pick(trial);
    const row = element(
      "tr",
      { tabIndex: 0, onclick, onkeydown },
      ...last.run.columns.map((column) => cellOf(column, trial)),
    );
    row.trial = trial;
    return row;
  }

  function pageButton(label, start, disabled) {
    const onclick = () => {
      first = start;
      show(last);
    };
    return element("button", { onclick, disabled }, label);
  }

  function mark(picked) {
    last.picked = picked;
    for (const row of box.querySelectorAll("tbody tr")) row.ariaCurrent = row.trial === picked;
  }

  function show(view) {
    last = view;
    const trials = sorted(view);
    if (first >= trials.length) first = 0;
    const end = Math.min(first + PAGE_ROWS, trials.length);
    const head = element("thead", {}, element("tr", {}, ...view.run.columns.map(heading)));
    box.replaceChildren(element("table", {}, head, element("tbody", {}, ...trials.slice(first, end).map(rowOf))));
    mark(view.picked);
    controls.replaceChildren(
      pageButton("Previous", first - PAGE_ROWS, first === 0),
      pageButton("Next", end, end === trials.length),
      element("span", { className: "note" }, `Rows ${Math.min(first + 1, end)} to ${end} of ${trials.length}`),
    );
  }

  return {
    nodes: [box, controls],
    show,
    mark,
    rewind: () => {
      first = 0;
    },
  };
}
