"use strict";

const all = (selector, root = document) => [...root.querySelectorAll(selector)];

function makeSortable(table) {
  const collator = new Intl.Collator("en", { numeric: true });
  all("th", table).forEach((header, column) => {
    const button = document.createElement("button");
    button.append(...header.childNodes);
    header.append(button);
    const text = (row) => row.cells[column].textContent.trim();
    const figure = (row) => {  // "<0.001" comes before "0.001", and an empty cell last.
      const value = parseFloat(text(row).replace(/^[<>]/, ""));
      return Number.isNaN(value) ? Number.MAX_VALUE : value - text(row).startsWith("<") * 1e-9;
    };
    const order = header.classList.contains("figure")
      ? (a, b) => figure(a) - figure(b)
      : (a, b) => collator.compare(text(a), text(b));
    button.addEventListener("click", () => {
      const sign = header.ariaSort === "ascending" ? -1 : 1;
      all("th", table).forEach((other) => (other.ariaSort = null));
      header.ariaSort = sign > 0 ? "ascending" : "descending";
      const body = table.tBodies[0];
      const rows = [...body.rows].sort((a, b) => sign * order(a, b));
      body.replaceChildren(...rows);
    });
  });
}

async function follow(section) {
  const [heading, bar, words, gaps] = section.children;
  const plot = document.getElementById("so-far");
  for (let turn = 0; ; turn++) {
    await new Promise((resume) => setTimeout(resume, turn < 20 ? 500 : 1500));
    const reply = await fetch(section.dataset.follow).catch(() => null);
    if (!reply || reply.status >= 429) {
      words.textContent = "The server is not answering. Trying again.";
      continue;
    }
    const { state, progress, so_far } = await reply.json();
    if (state !== "queued" && state !== "running") return location.reload();
    heading.textContent = state === "queued" ? "Queued" : "Running";
    Object.assign(bar, { max: progress.total, value: progress.done });
    gaps.textContent = so_far.length ? `So far: ${so_far.join(" ").replaceAll("`", "")}` : "";
    words.textContent = `${progress.done} of ${progress.total} fits have ended.`
      + (progress.failed ? ` ${progress.failed} of them could not be used.` : "");
    if (plot?.complete && !document.hidden && turn % 8 === 7 && progress.done - progress.failed >= 10) {
      plot.src = `${section.dataset.follow}/plots/${plot.dataset.name}.png?at=${progress.done}`;
      plot.onload = () => (plot.parentElement.hidden = false);
    }
  }
}

function numberLines(editor) {
  const area = editor.querySelector("textarea");
  const gutter = Object.assign(document.createElement("pre"), { className: "gutter", ariaHidden: true });
  const wrong = editor.dataset.errors.split(" ").map(Number);
  const draw = () => {
    const count = area.value.split("\n").length;
    const numbers = Array.from({ length: count }, (_, i) => (wrong.includes(i + 1) ? `<mark>${i + 1}</mark>` : i + 1));
    gutter.innerHTML = numbers.join("\n");
    gutter.scrollTop = area.scrollTop;
  };
  editor.append(gutter);
  area.addEventListener("input", draw);
  area.addEventListener("scroll", () => (gutter.scrollTop = area.scrollTop));
  draw();
}

function goToLine({ file, line }) {
  const area = all(".editor").find((editor) => editor.dataset.file === file)?.querySelector("textarea");
  if (!area) return;
  const lines = area.value.split("\n");
  const start = lines.slice(0, line - 1).reduce((sum, text) => sum + text.length + 1, 0);
  area.scrollIntoView();
  area.focus({ preventScroll: true });
  area.setSelectionRange(start, start + (lines[line - 1] ?? "").length);
  area.scrollTop = (line - 5) * parseFloat(getComputedStyle(area).lineHeight);
}

all("table.sortable").forEach(makeSortable);
all("[data-follow]").forEach(follow);
all(".editor").forEach(numberLines);
for (const link of all("a[data-line]")) {
  link.addEventListener("click", (event) => (event.preventDefault(), goToLine(link.dataset)));
}
for (const form of all("[data-confirm]")) {
  form.addEventListener("submit", (event) => confirm(form.dataset.confirm) || event.preventDefault());
}
for (const add of all("#add")) {
  add.hidden = true;
  const { uploads, definition } = add.form.elements;
  uploads.addEventListener("change", () => {
    const replaces = definition.value.trim() && [...uploads.files].some((file) => /\.ya?ml$/i.test(file.name));
    if (replaces && !confirm("Replace the definition below with the one in this file?")) uploads.value = "";
    else add.form.requestSubmit(add);
  });
  add.form.addEventListener("submit", ({ submitter }) => {
    if (submitter.name !== "action") return;
    const words = submitter.textContent;
    submitter.textContent = "Trying it on one data set…";
    addEventListener("pagehide", () => (submitter.textContent = words), { once: true });
  });
}
