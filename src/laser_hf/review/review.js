const $ = (id) => document.getElementById(id);
const data = JSON.parse($("data").textContent);
const ABSENT = "(none)";
const ROWS_AROUND = 40;
const STORE = `laser-hf review ${data.id}`;

data.items.forEach((item, id) => (item.id = id));
const queue = data.items.filter((item) => "place" in item).toSorted((a, b) => a.place - b.place);
const byDocument = Map.groupBy(data.items, (item) => item.document);
// Edits by item id: {text, label, state}, where state is "draft", "confirmed" or "rejected".
let edits = {};
let current = 0;

function load() {
  try {
    edits = JSON.parse(localStorage.getItem(STORE)) ?? {};
  } catch {
    // Storage may be turned off; `change` tells the user.
  }
}

function change(item, edit) {
  edits[item.id] = edit;
  try {
    localStorage.setItem(STORE, JSON.stringify(edits));
  } catch {
    $("keys").textContent = "This browser keeps no edits. Export them before you close the page.";
  }
}

const shown = (item) => ({ text: item.text, label: item.label, state: "draft", ...edits[item.id] });
const isDone = (item) => shown(item).state !== "draft";

function element(tag, text = "") {
  return Object.assign(document.createElement(tag), { textContent: text });
}

function drawQueue() {
  const done = queue.filter(isDone).length;
  Object.assign($("progress"), { max: queue.length || 1, value: done });
  $("count").textContent = `${done} of ${queue.length} checked`;
  // Thousands of rows would make every key slow.
  const rows = queue.slice(Math.max(0, current - ROWS_AROUND), current + ROWS_AROUND).map((item) => {
    const { text, label, state } = shown(item);
    const mark = { confirmed: "✓", rejected: "✗" }[state] ?? (item.accepted ? "audit" : item.score?.toFixed(2));
    const row = element("li");
    row.append(element("small", `${label} · ${data.documents[item.document].split(/[\\/]/).pop()}`));
    row.append(element("small", mark), element("span", state === "rejected" ? ABSENT : text || "not found"));
    row.classList.toggle("done", isDone(item));
    row.ariaCurrent = item.place === current ? "true" : null;
    row.onclick = () => show(item.place);
    return row;
  });
  $("queue").replaceChildren(...rows);
  $("queue").querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
}

function percentBox(item) {
  const size = $(`picture-${item.document}-${item.page}`)?.dataset;
  if (!size || !item.box) return null;
  const [x, y, right, bottom] = item.box.map((side, index) => (100 * side) / (index % 2 ? size.height : size.width));
  return { x, y, width: right - x, height: bottom - y };
}

async function drawPage(item) {
  const source = $(`picture-${item.document}-${item.page}`);
  $("sheet").hidden = !source;
  $("note").textContent = source ? "" : "There is no picture of this page.";
  if (!source) return;
  if ($("picture").dataset.source !== source.id) {
    $("picture").dataset.source = source.id;
    $("picture").src = `data:image/jpeg;base64,${source.textContent}`;
  }
  const onPage = byDocument.get(item.document).filter((other) => other.page === item.page && other.box);
  const frames = onPage.map((other) => {
    const { x, y, width, height } = percentBox(other);
    const frame = Object.assign(element("div"), { title: other.label, ariaCurrent: other === item ? "true" : null });
    Object.assign(frame.style, { left: `${x}%`, top: `${y}%`, width: `${width}%`, height: `${height}%` });
    frame.onclick = () => show(other.place ?? (other.place = queue.push(other) - 1));
    return frame;
  });
  $("boxes").replaceChildren(...frames);
  // Decoding fails if the next picture has been asked for meanwhile.
  await $("picture").decode().catch(() => {});
  $("boxes").querySelector("[aria-current]")?.scrollIntoView({ block: "center", inline: "center" });
}

function show(place) {
  current = Math.min(Math.max(place, 0), queue.length - 1);
  const item = queue[current];
  const { text, label } = shown(item);
  const standing = item.score === null ? "not found" : `score ${item.score.toFixed(2)}`;
  const printed = item.printed === item.text ? "" : ` · printed as ${item.printed}`;
  $("document").textContent = `${data.documents[item.document]}, page ${item.page}`;
  $("standing").textContent = `· ${item.accepted ? "accepted, shown as an audit · " : ""}${standing}${printed}`;
  $("name").textContent = data.marksEntities ? "" : label;
  $("label").value = label;
  $("value").value = text;
  $("value").focus();
  $("value").select();
  drawQueue();
  drawPage(item);
}

function decide(state) {
  const text = $("value").value.trim();
  change(queue[current], { text, label: $("label").value, state: text || state === "draft" ? state : "rejected" });
  if (state === "draft") drawQueue();
  else show(current + 1);
}

function csvCell(text) {
  const runs = /^[=+\-@]/.test(text) && !/^-\d+(\.\d+)?$/.test(text);
  return `"${runs ? "'" : ""}${text.replaceAll('"', '""')}"`;
}

// Only what a person checked: a blank cell is unknown, so no guess of the model comes back as a label.
function valuesTable(documents) {
  const rows = documents.map((items) => {
    const cells = data.labels.map((label) => {
      const checked = items.filter((item) => item.label === label && isDone(item));
      const confirmed = checked.map(shown).find(({ state }) => state === "confirmed");
      return confirmed?.text ?? (checked.some((item) => !item.spare) ? ABSENT : "");
    });
    return [data.documents[items[0].document], ...cells];
  });
  return `\ufeff${[["file", ...data.labels], ...rows].map((row) => row.map(csvCell).join(",")).join("\r\n")}\r\n`;
}

// A marked page is taken as complete, so it has all of its entities that nobody rejected.
function labelStudioTasks(documents) {
  const tasks = documents.map((items) => {
    const kept = items.filter((item) => item.words.length && shown(item).state !== "rejected");
    const result = kept.map((item) => {
      const { text, label } = isDone(item) ? shown(item) : item;
      const place = percentBox(item) ?? { x: 0, y: 0, width: 0, height: 0, word_indices: item.words };
      return { id: `${item.id}`, item_index: item.page - 1, value: { ...place, labels: [label], text: [text] } };
    });
    return { data: { image: data.documents[items[0].document] }, annotations: [{ result }] };
  });
  return JSON.stringify(tasks, null, 1);
}

function exportCorrections() {
  const documents = [...byDocument.values()].filter((items) => items.some(isDone));
  const link = element("a");
  link.download = data.marksEntities ? "corrections.json" : "corrections.csv";
  link.href = URL.createObjectURL(new Blob([(data.marksEntities ? labelStudioTasks : valuesTable)(documents)]));
  link.click();
}

function onKey(event) {
  const choosing = event.target === $("label");
  if (event.key === "ArrowDown" && !choosing) show(current + 1);
  else if (event.key === "ArrowUp" && !choosing) show(current - 1);
  else if (event.key === "Enter" && choosing) decide("confirmed");
  else if (event.code === "KeyX" && event.altKey) decide("rejected");
  else if (event.key === "s" && (event.ctrlKey || event.metaKey)) exportCorrections();
  else if (event.key === "Escape") {
    change(queue[current], undefined);
    show(current);
  } else return;
  event.preventDefault();
}

$("errors").hidden = !data.errors.length;
$("errors").firstElementChild.textContent = `Unreadable documents: ${data.errors.length}`;
for (const [name, error] of data.errors) $("errors").lastElementChild.append(element("li", `${name}: ${error}`));
$("label").append(...data.labels.map((label) => new Option(label, label)));
$("label").hidden = !data.marksEntities;
$("editor").hidden = $("export").hidden = $("sheet").hidden = !queue.length;
$("note").textContent = "There is nothing to check.";
if (queue.length) {
  $("editor").onsubmit = (event) => {
    event.preventDefault();
    decide("confirmed");
  };
  $("editor").oninput = () => decide("draft");
  $("reject").onclick = () => decide("rejected");
  $("export").onclick = exportCorrections;
  addEventListener("keydown", onKey);
  // The same page in a second tab.
  addEventListener("storage", load);
  load();
  show(Math.max(0, queue.findIndex((item) => !isDone(item))));
}
