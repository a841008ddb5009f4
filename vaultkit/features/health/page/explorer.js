// Moving among the clusters, one cluster, the filter's matches and one page. Each move is an entry in the browser's history.

const ROWS = 100; // that a list grows by
const DOUBLE_CLICK = { milliseconds: 500, pixels: 24 };

const linkedClusters = clusters.filter((cluster) => cluster.linked);
const graphPages = pages.filter((page) => page.cluster).sort(byLinks);

let place = {}; // `cluster` (its id), `query` and `page` (its path); the last one that is set is shown
let lastMove = null; // where the click that led here was, and when its view was drawn
let isSecondClick = false;

const selectedPage = () => pages.find((page) => page.path === place.page);
const currentItem = () => selectedPage() ?? clusters[place.cluster];
const select = (page, event) => page.path === place.page || go({ ...place, page: page.path }, event);

function go(next, event) {
  history.pushState(next, "");
  arrive(next, next.page ? undefined : currentItem());
  if (byId("links").getBoundingClientRect().top < 0 || isNarrow()) byId("links").scrollIntoView();
  lastMove = event?.detail ? { x: event.clientX, y: event.clientY, time: performance.now() } : null;
  if (!lastMove) document.activeElement.scrollIntoView({ block: "nearest" });
}

// Shows a place, with the focus on the row that was `left` or else on the first thing to do there.
function arrive(next, left) {
  place = next;
  byId("filter").value = place.query ?? "";
  explore(left);
  const row = byId("listing").querySelector(".left");
  if (row && !isNarrow()) byId("listing").scrollTop = row.offsetTop - byId("listing").clientHeight / 2;
  (row ?? byId("listing").querySelector("a, li button") ?? byId("filter")).focus({ preventScroll: true });
}

const isNarrow = () => matchMedia("(max-width: 820px)").matches;

// The first click of two changes what lies under the pointer, so the second must do nothing.
function ignoreSecondClick(event) {
  if (event.type === "mousedown") {
    const isNear = lastMove && Math.hypot(event.clientX - lastMove.x, event.clientY - lastMove.y) < DOUBLE_CLICK.pixels;
    isSecondClick = isNear && (event.detail > 1 || event.timeStamp - lastMove.time < DOUBLE_CLICK.milliseconds);
    if (!isSecondClick) lastMove = null;
  }
  if (!isSecondClick || !event.detail) return; // a key's click has no `detail`
  event.preventDefault();
  event.stopPropagation();
}

const row = (click, tone, title, count, remark) =>
  html("li", {}, html("button", { on: { click } },
    html("i", { tone }), html("span", {}, title), html("span", { class: "count" }, count), html("small", {}, remark)));

function pageRow(page) {
  const isMatch = (name) => folded(name).includes(folded(place.query));
  const alias = place.query && !place.page && !isMatch(page.title) && page.aliases.find(isMatch);
  return row((event) => select(page, event), toneOf(page), page.title,
    `${number(page.targets.length)} out · ${number(page.sources.length)} in`, alias ? `also ${alias}` : page.description || page.path);
}

const clusterRow = (cluster) =>
  row((event) => go({ cluster: cluster.id }, event), cluster.tone, cluster.title,
    counted(cluster.pages.length, "page"), cluster.pages.slice(cluster.linked ? 1 : 0, 6).map((page) => page.title).join(", "));

// A list that grows on demand. It starts long enough to hold the item that was `left`.
function list(items, toRow, left, first = ROWS) {
  const rows = html("ul"), at = items.indexOf(left);
  const more = html("button", { class: "show-more", on: { click: () => grow(ROWS).firstChild.focus() } }, "Show more");
  const grow = (count) => {
    const added = items.slice(rows.children.length, rows.children.length + count).map(toRow);
    rows.append(...added);
    more.hidden = rows.children.length === items.length;
    return added[0];
  };
  grow(Math.max(first, at + 1));
  rows.children[at]?.firstChild.classList.add("left");
  return [rows, more];
}

// A page's relations. A row leads to the page on the other side.
function relationsOf(page) {
  const own = data.relations.filter(([subject, , object]) => page.path === subject || page.path === object);
  const relationRow = ([subject, name, object, when, source, quote]) => {
    const [first, second] = [subject, object].map((path) => pages.find((one) => one.path === path) ?? { title: path });
    const other = first === page ? second : first;
    return row((event) => other.path && select(other, event), toneOf(other),
      `${first.title} ${name.replaceAll("_", " ")} ${second.title}`, when, `${source} ${quote}`);
  };
  return own.length ? [html("div", { id: "relations" }, html("h4", {}, counted(own.length, "relation")), list(own, relationRow, undefined, 10))] : [];
}

// Each of the four views draws its picture, and returns its caption and its listing.

function pageView(page, room, left) {
  const near = [...page.near].sort(byLinks), shown = near.slice(0, room - 1);
  const remark = drawPages([page, ...shown], (one) => one.near, page);
  const side = (id, heading, linked) =>
    html("div", { id }, html("h4", {}, `${heading} ${counted(linked.length, "page")}`), list([...linked].sort(byLinks), pageRow, left, 10));
  return [
    `${page.title} and ${shown.length < near.length ? `${shown.length} of ` : ""}its ${counted(near.length, "neighbour")}${remark}`,
    [
      html("div", { id: "selected" },
        html("h3", {}, page.title), html("p", {}, page.description),
        html("p", { class: "quiet" }, page.path, page.aliases.length > 0 && ` · also ${page.aliases.join(", ")}`),
        html("a", { href: address(page.path) }, "Open in Obsidian")),
      ...relationsOf(page),
      side("outgoing", "Links to", page.targets),
      side("incoming", "Linked from", page.sources),
    ],
  ];
}

function matchesView(query, room, left) {
  const found = matching(query);
  if (!found.length) return ["No page matches", []];
  const remark = drawPages(found.slice(0, room), (page) => page.near);
  const count = `${counted(found.length, "page")} found in the whole vault`;
  return [`${count}${found.length > room ? `; the first ${room} are drawn` : ""}${remark}`, list(found, pageRow, left)];
}

function clusterView(cluster, room, left) {
  const remark = drawPages(coreOf(cluster, room), (page) => page.inCluster), size = cluster.pages.length;
  return [`${cluster.title} · ${size > room ? `${room} of its ` : ""}${counted(size, "page")}${remark}`, list(cluster.pages, pageRow, left)];
}

function overview(room, left) {
  if (!graphPages.length) return [pages.length ? "There are no durable pages or ordinary notes yet" : "There are no pages yet", []];
  const listing = list(clusters, clusterRow, left), size = graphPages.length;
  if (size <= room || linkedClusters.length < 2) {
    const remark = drawPages(graphPages.slice(0, room), (page) => page.near);
    return [`${size > room ? `The ${room} best linked of ` : ""}${counted(size, "page")}${remark}. Select one to see its links`, listing];
  }
  const shown = linkedClusters.slice(0, room * 0.6);
  drawClusters(shown);
  return [`${shown.length < linkedClusters.length ? `The ${shown.length} largest clusters` : "Clusters"} and their strongest ties. Select one to open it`, listing];
}

// The place one level up: from a page to the matches or the cluster that it was chosen in, and so on.
function above() {
  const { cluster, query, page } = place;
  return page ? { cluster, query } : query ? { cluster } : {};
}

function explore(left) {
  const room = byId("graph").clientWidth < 500 ? 30 : 60;
  const page = selectedPage(), cluster = clusters[place.cluster], { query } = place;
  byId("graph").replaceChildren();
  const [caption, listing] =
    page ? pageView(page, room, left) : query ? matchesView(query, room, left) : cluster ? clusterView(cluster, room, left) : overview(room, left);
  byId("caption").textContent = `${caption}.`;
  byId("listing").replaceChildren(...listing);
  byId("listing").scrollTop = 0;
  byId("links").classList.toggle("list-first", Boolean(page || query));
  byId("back").hidden = !(page || query || cluster);
  byId("up").hidden = !(page ? query || cluster : query && cluster);
  byId("up").textContent = `← ${page && query ? "Matches" : cluster?.title ?? ""}`;
}

function filter() {
  const next = { cluster: place.cluster, query: byId("filter").value.trim() };
  // Back returns to the page or the overview that the typing began in, and always leaves a cluster.
  const isNewEntry = place.page || (place.query ?? place.cluster) === undefined;
  history[isNewEntry ? "pushState" : "replaceState"](next, "");
  place = next;
  explore();
}

function showExplorer() {
  const alone = clusters.find((cluster) => !cluster.linked)?.pages.length;
  byId("links-note").textContent =
    `${counted(graphPages.length, "page")} · ${counted(linkedClusters.length, "cluster")}${alone ? ` · ${number(alone)} in none` : ""}`;
  byId("filter").addEventListener("input", filter);
  byId("filter").addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.isComposing || !place.query) return;
    event.preventDefault(); // or the same key would follow the link that gets the focus
    const [first] = matching(place.query);
    if (first) select(first);
  });
  byId("back").addEventListener("click", (event) => go({}, event));
  byId("up").addEventListener("click", (event) => go(above(), event));
  addEventListener("keydown", (event) => {
    if (event.key !== "Escape" || event.isComposing || byId("back").hidden) return;
    event.preventDefault();
    go(above());
  });
  addEventListener("popstate", (event) => arrive(event.state ?? {}, currentItem()));
  for (const type of ["mousedown", "click"]) addEventListener(type, ignoreSecondClick, { capture: true });
  place = history.state ?? {};
  byId("filter").value = place.query ?? "";
}
