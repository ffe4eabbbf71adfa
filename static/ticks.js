// Keeps the reader on a board until exactly two rows are ticked for a comparison.
// Without JavaScript, the site says the same on a page of its own.

document.addEventListener("submit", (event) => {
  if (event.target.id !== "compare") return;
  const tickedCount = new FormData(event.target).getAll("row").length;
  if (tickedCount !== 2) {
    event.preventDefault();
    const help = document.querySelector("#compare-help");
    help.textContent = `A comparison takes two rows, and you have ticked ${tickedCount}.`;
    help.classList.add("fault");
  }
});
