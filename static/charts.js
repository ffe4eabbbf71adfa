// Draws each figure that a page carries as JSON. Without scripts, the tables hold the same numbers.

const CONFIG = { displayModeBar: false, responsive: true, showSendToCloud: false };

function draw(figure) {
  const style = getComputedStyle(document.documentElement);
  const token = (name) => style.getPropertyValue(name).trim();
  const paint = (key, value) => (value?.token ? token(`--${value.token}`) : value);
  const source = figure.querySelector("script");
  const { data, layout } = JSON.parse(source.textContent, paint);
  Plotly.react(
    source.parentElement,
    data,
    {
      dragmode: false,
      paper_bgcolor: "transparent",
      plot_bgcolor: "transparent",
      font: { family: style.fontFamily, size: innerWidth < 480 ? 11 : 13, color: token("--text") },
      hoverlabel: { bgcolor: token("--surface"), bordercolor: token("--line"), font: { color: token("--text") } },
      ...layout,
    },
    CONFIG,
  );
}

function drawAll() {
  document.querySelectorAll(".chart").forEach(draw);
}

function show() {
  document.documentElement.classList.add("charts");
  document.querySelectorAll(".chart details").forEach((table) => (table.open = false));
  drawAll();
}

show();
document.addEventListener("htmx:afterSwap", show);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawAll);
