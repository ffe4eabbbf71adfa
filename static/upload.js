// The upload form's script. htmx fetches a preview of the chosen file, and this replaces the preview with an
// error if the file is too large or the request fails. The form also works without JavaScript.

const fileSection = document.querySelector("#reading");
const fileInput = fileSection.querySelector("input[type=file]");
const maxBytes = Number(fileSection.dataset.maxBytes);

function showPreviewError(text) {
  const notice = Object.assign(document.createElement("p"), { className: "notice fault", textContent: text });
  document.querySelector("#preview").replaceChildren(notice);
}

function showRequestFailure() {
  showPreviewError("The file could not be previewed. Choose it again, or upload it without a preview.");
}

// A file that is too large is stopped here, since the site's refusal would lose what was typed.
fileSection.addEventListener("htmx:beforeRequest", (event) => {
  const isTooLarge = fileInput.files[0]?.size > maxBytes;
  const maxMegabytes = Math.round(maxBytes / 2 ** 20);
  const message = `The file is larger than the limit of ${maxMegabytes} MB. ${fileSection.dataset.advice}`;
  fileInput.setCustomValidity(isTooLarge ? message : "");
  if (isTooLarge) {
    event.preventDefault();
    showPreviewError(message);
  }
});

for (const eventName of ["htmx:responseError", "htmx:sendError"]) {
  fileSection.addEventListener(eventName, showRequestFailure);
}

// If the user has been signed out, the reply is the sign-in page, which must not be shown as a preview.
fileSection.addEventListener("htmx:beforeSwap", (event) => {
  if (new URL(event.detail.xhr.responseURL).pathname !== location.pathname) {
    event.preventDefault();
    showRequestFailure();
  }
});

// A claim needs its score, so ticking "I have no file" opens the section that holds that field.
document.querySelector("[name=is_claim]")?.addEventListener("change", (event) => {
  if (event.target.checked) {
    document.querySelector("#claimed").open = true;
  }
});
