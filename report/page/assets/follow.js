// Keeps an open page in step with its file. A file may not fetch itself, but it may load itself into a frame,
// and that copy hands over what it holds. `data-due` is when a live page expects its next version, in seconds
// since 1970. The explorer is left in place, so that it keeps its filter, and is told of the change.
(() => {
  const FRAME = "quadlink-next-version";
  const LEAST_PAUSE_MS = 1500;
  const GRACE_S = 10;
  const main = document.querySelector("main");
  if (window.name === FRAME) {
    parent.postMessage({ html: main.innerHTML, due: main.dataset.due }, "*");
    return;
  }
  if (!main.dataset.due) return;

  let shown = main.innerHTML;
  let frame;
  const overdue = document.createElement("p");
  overdue.className = "banner red";
  overdue.textContent = "This page is overdue, so the run may have been killed or suspended. “quadlink status” tells.";

  function replace(html) {
    const next = document.createElement("div");
    next.innerHTML = html;
    const explorer = document.getElementById("explorer");
    const place = next.querySelector("#explorer");
    if (!explorer !== !place) return location.reload();
    const titleOf = (folded) => folded.firstElementChild.textContent;
    const opened = [...main.querySelectorAll("details[open]")].map(titleOf);
    for (const folded of next.querySelectorAll("details")) folded.open = opened.includes(titleOf(folded));
    const nodes = [...next.childNodes];
    const split = place ? nodes.indexOf(place) : nodes.length;
    const top = explorer?.getBoundingClientRect().top;
    const scrolled = scrollY;
    for (const node of [...main.childNodes]) if (node !== explorer) node.remove();
    main.prepend(...nodes.slice(0, split));
    main.append(...nodes.slice(split + 1));
    if (top < innerHeight / 2) scrollBy(0, explorer.getBoundingClientRect().top - top);
    else scrollTo(0, scrolled);
    shown = html;
    document.dispatchEvent(new Event("quadlink-change"));
  }

  // A large page is looked at less often, so that looking takes a tenth of the time at most.
  function look() {
    if (!main.dataset.due) return;
    if (Date.now() / 1000 > Number(main.dataset.due) + GRACE_S) main.firstElementChild.after(overdue);
    else overdue.remove();
    if (document.hidden || !getSelection().isCollapsed) return setTimeout(look, LEAST_PAUSE_MS);
    const began = performance.now();
    frame?.remove();
    frame = document.createElement("iframe");
    frame.name = FRAME;
    frame.hidden = true;
    frame.src = `${location.href.split(/[?#]/)[0]}?${Date.now()}`;
    frame.onload = () => setTimeout(look, Math.max(LEAST_PAUSE_MS, 10 * (performance.now() - began)));
    document.body.append(frame);
  }

  addEventListener("message", ({ source, data }) => {
    if (!frame || source !== frame.contentWindow) return;
    main.dataset.due = data.due ?? "";
    if (data.html !== shown) replace(data.html);
  });
  setTimeout(look, LEAST_PAUSE_MS);
})();
