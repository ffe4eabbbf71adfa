// Adds a button that copies the text of each `pre.copyable`. Browsers allow that only on a secure page.

if (navigator.clipboard) {
  for (const block of document.querySelectorAll("pre.copyable")) {
    const button = Object.assign(document.createElement("button"), { type: "button", className: "link", textContent: "Copy" });
    button.addEventListener("click", async () => {
      await navigator.clipboard.writeText(block.textContent);
      button.textContent = "Copied";
    });
    block.after(button);
  }
}
