// Brings an open page up to date. A part that the server renders as before is
// left alone, so focus, open menus and half-typed text stay.

const regions = ['nav', 'page'];

/**
 * Each part's markup as the server sent it.
 * @type {WeakMap<Element, string>}
 */
const sent = new WeakMap();

/** @param {Document} [page] */
export function remember(page = document) {
  for (const id of regions) {
    for (const part of page.getElementById(id)?.children ?? []) sent.set(part, part.outerHTML);
  }
}

/** @param {Document} page */
export function update(page) {
  remember(page);
  document.title = page.title;
  for (const id of regions) {
    const shown = document.getElementById(id);
    const fresh = page.getElementById(id);
    if (shown && fresh) updateRegion(shown, [...fresh.children]);
  }
}

/**
 * @param {Element} region
 * @param {Element[]} freshParts
 */
function updateRegion(region, freshParts) {
  const unchanged = Map.groupBy(region.children, (part) => sent.get(part));
  const wanted = freshParts.map((part) => unchanged.get(sent.get(part))?.shift() ?? part);
  for (const stale of [...unchanged.values()].flat()) stale.remove();
  wanted.forEach((part, index) => {
    if (region.children[index] !== part) region.insertBefore(part, region.children[index] ?? null);
  });
}
