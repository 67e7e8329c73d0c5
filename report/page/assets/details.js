// The panel that shows one trial whole.

function shellWord(word) {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

// A page that is opened as a file lies in its run folder, wherever that has been moved.
function runFolder(run) {
  const path = location.pathname.replace(/\/[^/]*$/, "").replace(/%(?![\da-f]{2})/gi, "%25");
  if (location.protocol === "file:" && path) return decodeURIComponent(path);
  return run.folder.startsWith("-") ? `./${run.folder}` : run.folder;
}

function fileLink(path, label) {
  const href = path.split("/").map(encodeURIComponent).join("/");
  return element("li", {}, element("a", { href, target: "_blank" }, label));
}

function pairs(title, rows) {
  const given = rows.filter(([, value]) => value !== undefined && value !== "");
  const row = ([name, value]) => element("tr", {}, element("th", {}, name), element("td", {}, String(value)));
  return given.length > 0 ? [element("h3", {}, title), element("table", {}, ...given.map(row))] : [];
}

function filesOf(trial) {
  const links = trial.files.map((name) => fileLink(`evaluations/${trial.id}/${name}`, name));
  if (trial.moreFiles) links.push(fileLink(`evaluations/${trial.id}/`, "The whole folder"));
  if (trial.cause !== undefined) links.push(fileLink(`failures/${trial.id}.log`, "The log of its failure"));
  return links.length > 0 ? [element("h3", {}, "Files"), element("ul", {}, ...links)] : [];
}

function aboutTrial(run, trial) {
  const seconds = (value) => (value === undefined ? undefined : `${rounded(value, 4)} s`);
  const answer = run.noisy
    ? " This is one noisy score of the answer, whose mean is given above."
    : " It is the answer.";
  const rank = trial.id === run.best ? answer : trial.onFront ? " It is on the front." : "";
  return [
    element("p", {}, `Its status is ${trial.status}.${rank}`),
    ...(trial.cause ? [element("p", { className: "banner red" }, trial.cause)] : []),
    ...pairs(
      "Values",
      run.values.map(({ name }, i) => [name, trial.cells[run.parameters.length + i]]),
    ),
    ...pairs(
      "Parameters",
      run.parameters.map(({ name }, i) => [name, trial.cells[i]?.trim()]),
    ),
    ...pairs("Notes", trial.notes),
    ...pairs(
      "Steps",
      trial.steps.map(([name, node, took]) => [name, `${seconds(took)} on node ${node}`]),
    ),
    ...pairs("When and where", [
      ["Took", seconds(trial.seconds)],
      ["Ended after", seconds(trial.ended)],
      ["Node", trial.node],
    ]),
    ...filesOf(trial),
  ];
}

// `trial` is undefined if a chart has it, but it is not in the page's sample.
function showDetails(panel, run, trial, id) {
  const close = element("button", { onclick: () => panel.close() }, "Close");
  const command = element("pre", {}, `quadlink eval ${shellWord(runFolder(run))} ${id}`);
  panel.replaceChildren(
    element("header", {}, element("strong", {}, id === undefined ? "A member of the front" : `Trial ${id}`), close),
    ...(trial ? aboutTrial(run, trial) : [element("p", {}, "This page has no room for it. See evaluations.csv.")]),
    ...(id === undefined ? [] : [element("h3", {}, "To run it again"), command]),
  );
  if (!panel.open) panel.setAttribute("open", "");
}
