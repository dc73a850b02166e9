// Follows Airflow's theme, keeps the page fresh, filters tables, and opens Airflow's own pages.

const REFRESH_MS = 10_000;
const OUTDATED_MS = 30_000;

const airflow = parent.document.documentElement;
let refreshedAt = Date.now();
let refreshing = false;

function followTheme() {
  document.documentElement.style.colorScheme = airflow.style.colorScheme;
}

// Filtering

function filter() {
  const wanted = document.querySelector("#filter")?.value.trim().toLowerCase() ?? "";
  const rows = [...document.querySelectorAll("[data-names]")];
  for (const row of rows) row.hidden = !row.dataset.names.toLowerCase().includes(wanted);
  document.body.classList.toggle("filtering", wanted !== "");
  document.querySelector("#no-match").hidden = wanted === "" || rows.some((row) => !row.hidden);
}

// The filter is kept in the address, so that it outlives a change of the charts' span.
function rememberFilter({ target: box }) {
  const withFilter = (address) => {
    const url = new URL(address);
    if (box.value) url.searchParams.set("filter", box.value);
    else url.searchParams.delete("filter");
    return url;
  };
  history.replaceState(null, "", withFilter(location.href));
  for (const link of document.querySelectorAll(".spans a")) link.href = withFilter(link.href);
  filter();
}

function recallFilter() {
  const box = document.querySelector("#filter");
  if (!box) return;
  box.addEventListener("input", rememberFilter);
  // Keep what was typed while a long page was still loading.
  box.value ||= new URLSearchParams(location.search).get("filter") ?? "";
  rememberFilter({ target: box });
}

// Refreshing

// Changes only what differs, so that whatever is scrolled, focused or selected stays so.
function patch(node, fresh) {
  if (node.isEqualNode(fresh)) return;
  if (!(node instanceof Element)) {
    node.nodeValue = fresh.nodeValue;
    return;
  }
  for (const name of node.getAttributeNames()) {
    if (!fresh.hasAttribute(name)) node.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) node.setAttribute(name, value);

  const keyOf = (child) => child.dataset?.key ?? child.nodeName;
  const unused = Map.groupBy(node.childNodes, keyOf);
  const children = [...fresh.childNodes].map((child) => {
    const old = unused.get(keyOf(child))?.shift();
    if (old) patch(old, child);
    return old ?? child;
  });
  for (const child of [...unused.values()].flat()) child.remove();
  children.forEach((child, place) => {
    if (node.childNodes[place] !== child) node.insertBefore(child, node.childNodes[place] ?? null);
  });
}

// An element that moves, as a row does when it gets worse, loses all three, so put them back.
function show(main) {
  const focused = document.activeElement;
  const boxes = [...document.querySelectorAll(".scroll")];
  const scrolled = boxes.map((box) => ({ top: box.scrollTop, left: box.scrollLeft }));
  const { anchorNode, anchorOffset, focusNode, focusOffset, isCollapsed } = getSelection();
  const selected = isCollapsed ? [] : [anchorNode, focusNode].map((node) => [node, node.textContent]);

  patch(document.querySelector("main"), main);
  filter();

  focused?.focus({ preventScroll: true });
  boxes.forEach((box, n) => box.scrollTo(scrolled[n]));
  if (selected.length && selected.every(([node, text]) => node.isConnected && node.textContent === text)) {
    getSelection().setBaseAndExtent(anchorNode, anchorOffset, focusNode, focusOffset);
  }
}

// What is left on the page is marked as the past: no verdict, and no "just now".
function showOutdated(why) {
  const when = new Date(refreshedAt).toISOString().slice(0, 19).replace("T", " ");
  const alert = document.querySelector("#outdated");
  const text = `This page is out of date: it shows how things stood at ${when} UTC. ${why}`;
  if (alert.textContent !== text) alert.textContent = text;
  alert.hidden = false;
  document.querySelector("#verdict")?.remove();
  for (const time of document.querySelectorAll("time")) time.textContent = time.title;
}

async function refresh() {
  if (refreshing || document.hidden) return;
  refreshing = true;
  const alert = document.querySelector("#outdated");
  const late = setTimeout(
    () => alert.hidden && showOutdated("Waiting for Airflow to answer."),
    refreshedAt + OUTDATED_MS - Date.now(),
  );
  try {
    const response = await fetch(location.href, { signal: AbortSignal.timeout(60_000) });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    if (response.ok && page.querySelector("#outdated")) {
      show(page.querySelector("main"));
      refreshedAt = Date.now();
      alert.hidden = true;
    } else {
      const refusal = page.querySelector("#refusal")?.textContent;
      showOutdated(refusal ?? `Airflow answered with status ${response.status}. Reload the page.`);
    }
  } catch {
    showOutdated("Airflow does not answer.");
  } finally {
    clearTimeout(late);
    refreshing = false;
  }
}

function keepFresh() {
  const pause = document.querySelector("main[aria-busy]") ? 1_000 : REFRESH_MS;
  setTimeout(() => refresh().finally(keepFresh), pause);
}

// A plain link would open a second Airflow inside this frame, so ask Airflow's router instead.
async function openInAirflow(event) {
  const link = event.target.closest("a[data-airflow]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const response = await fetch(link.href).catch(() => null);
  if (!response?.ok) return refresh(); // which says why
  parent.history.pushState(null, "", response.url);
  parent.dispatchEvent(new PopStateEvent("popstate"));
}

if (parent !== window) {
  followTheme();
  new MutationObserver(followTheme).observe(airflow, { attributes: true });
  addEventListener("click", openInAirflow);
}
addEventListener("DOMContentLoaded", () => {
  if (!document.querySelector("#outdated")) return; // a refusal has nothing to keep fresh
  recallFilter();
  keepFresh();
  document.addEventListener("visibilitychange", refresh);
});
