// The filter, folding, and the links from the graph and the boards to the list. The page reads without it.

const form = document.querySelector("#filter");
const shown = document.querySelector("#shown");
const rows = [...document.querySelectorAll(".change")];

function filter(choices) {
  const tallies = choices.getAll("tally");
  const profile = choices.get("profile");
  const words = (choices.get("words") ?? "").toLowerCase().split(/\s+/);
  for (const row of rows) {
    const text = row.firstElementChild.textContent.toLowerCase();
    row.hidden =
      (tallies.length > 0 &&
        !row.dataset.tally.split(" ").some((tally) => tallies.includes(tally))) ||
      (profile && profile !== row.dataset.profile) ||
      !words.every((word) => text.includes(word));
  }
  const visible = rows.filter((row) => !row.hidden).length;
  shown.hidden = visible === rows.length;
  shown.firstElementChild.textContent = `${visible} of ${rows.length} shown.`;
}

form?.addEventListener("input", () => filter(new FormData(form)));
form?.addEventListener("reset", () => filter(new FormData()));
form?.addEventListener("submit", (event) => event.preventDefault());

document.querySelector("#fold")?.addEventListener("click", ({ target }) => {
  const open = target.classList.toggle("unfolded");
  target.textContent = open ? "Fold all" : "Unfold all";
  for (const row of rows) if (!open || !row.hidden) row.open = open;
});

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href]");
  if (!link) return;
  const row = document.querySelector(link.getAttribute("href"));
  if (row.hidden) form.reset();
  row.open = true;
});

document.addEventListener("pointerover", (event) => {
  for (const arrow of document.querySelectorAll(".near")) arrow.classList.remove("near");
  const node = event.target.closest(".node");
  const arrows = node?.parentNode.querySelectorAll(`[data-ends~="${node.dataset.id}"]`);
  for (const arrow of arrows ?? []) arrow.classList.add("near");
});
