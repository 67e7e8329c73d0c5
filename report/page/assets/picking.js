// Lets a click choose a mark of the charts that the page was written with. A path's `data-trials` has a key
// for each dot, `M x y h0`, or box, `M left top H right v height`, in its `d`.

const marksOfPaths = new WeakMap();

function marksOf(path) {
  if (!marksOfPaths.has(path)) {
    const keys = path.dataset.trials.trim().split(" ");
    const shapes = [...path.getAttribute("d").matchAll(/M(-?\d+) (-?\d+)(?:H(\d+)v(\d+))?/g)];
    marksOfPaths.set(
      path,
      shapes.map(([, left, top, right = left, height = 0], i) => ({
        key: Number(keys[i]),
        left: Number(left),
        right: Number(right),
        top: Number(top),
        bottom: Number(top) + Number(height),
      })),
    );
  }
  return marksOfPaths.get(path);
}

function keyNear(event) {
  const REACH_PX = 18;
  let nearest = { distance: REACH_PX };
  for (const path of event.target.closest?.("figure")?.querySelectorAll("[data-trials]") ?? []) {
    const { a: across, d: down, e: x, f: y } = path.getScreenCTM();
    for (const { key, left, right, top, bottom } of marksOf(path)) {
      const distance = Math.hypot(
        Math.max(x + left * across - event.clientX, 0, event.clientX - x - right * across),
        Math.max(y + top * down - event.clientY, 0, event.clientY - y - bottom * down),
      );
      if (distance <= nearest.distance) nearest = { key, distance };
    }
  }
  return nearest.key;
}

function highlightMarks(isPicked) {
  for (const old of document.querySelectorAll("path.picked")) old.remove();
  for (const path of document.querySelectorAll("[data-trials]")) {
    const picked = marksOf(path).filter(({ key }) => isPicked(key));
    if (picked.length === 0) continue;
    const ring = document.createElementNS(path.namespaceURI, "path");
    ring.setAttribute("class", "stroke picked");
    ring.setAttribute(
      "d",
      picked.map(({ left, right, top, bottom }) => `M${left} ${(top + bottom) / 2}H${right}`).join(""),
    );
    path.parentNode.append(ring);
  }
}

function enablePicking(pickKey) {
  document.addEventListener("click", (event) => {
    const key = keyNear(event);
    if (key !== undefined) pickKey(key);
  });
  document.addEventListener("mousemove", (event) => {
    const figure = event.target.closest?.("figure");
    if (figure) figure.style.cursor = keyNear(event) === undefined ? "" : "pointer";
  });
}
