
// Sends corrections one at a time. The server answers each with the whole page, so nothing is worked out twice.
const statusLine = document.getElementById("status");
const dialog = document.querySelector("dialog");
const fields = dialog.querySelector("form").elements;
const ROWS = ".items tbody tr, .turn";
let current = null;  // the item or turn that keys act on
let editing = null;  // the turn in the dialog, as it was when the dialog opened
let queue = Promise.resolve();
const unsent = new Set();
let conflicts = 0;

const isItem = (row) => "item" in row.dataset;
const turnRow = (index) => document.getElementById(`t${index}`);

function say(text, failed = false) {
  statusLine.textContent = text;
  statusLine.classList.toggle("failed", failed);
}

function select(row, scroll = true) {
  if (!row) return;
  current?.classList.remove("current");
  current = row;
  row.classList.add("current");
  if (!dialog.open) row.focus({ preventScroll: true });
  if (!scroll) return;
  row.scrollIntoView({ block: "nearest" });
  const pane = document.querySelector(".transcript");
  const turn = turnRow(row.dataset.turn);
  if (isItem(row) && turn) pane.scrollTop = turn.offsetTop - pane.clientHeight / 3;
}

function showPage(html) {
  const place = document.querySelector(".transcript")?.scrollTop;
  const [id, top] = [current.id, current.getBoundingClientRect().top];
  document.querySelector("main").replaceWith(new DOMParser().parseFromString(html, "text/html").querySelector("main"));
  document.querySelector(".transcript")?.scrollTo(0, place);
  select(document.getElementById(id), false);
  scrollBy(0, current.getBoundingClientRect().top - top);  // the summary above may have grown
}

// Resolves to why the correction was not saved, or to null.
async function post(edit) {
  const { version } = document.querySelector("main").dataset;
  let response, body;
  try {
    response = await fetch(location.href, { method: "POST", body: JSON.stringify({ version, edit }) });
    body = await response.text();
  } catch {
    return statusLine.dataset.offline;
  }
  if (response.ok || response.status === 409) showPage(body);
  if (response.status === 409) {
    conflicts++;
    return statusLine.dataset.conflict;
  }
  return response.ok ? null : response.status === 400 ? body : `HTTP ${response.status}`;
}

function send(edit) {
  const known = conflicts;
  if (!unsent.size) say(statusLine.dataset.saving);
  unsent.add(edit);
  queue = queue.then(async () => {
    // A correction that waited behind a conflict was also made without seeing the other change.
    const cause = known === conflicts ? await post(edit) : statusLine.dataset.conflict;
    unsent.delete(edit);
    if (cause) say(`${statusLine.dataset.not_saved} ${cause}`, true);
    else if (!unsent.size && !statusLine.classList.contains("failed")) say(statusLine.dataset.saved);
    return cause;
  });
  return queue;
}

const valuesOf = (row) => ({ text: row.querySelector("p").textContent, role: row.dataset.role, scene: row.dataset.scene });

function openEditor(row, field, draft = {}, note = "") {
  editing = { turn: Number(row.dataset.turn), ...valuesOf(row) };
  for (const name of ["text", "role", "scene"]) fields[name].value = editing[name];
  editing.text = fields.text.value;  // the box has normalised its line ends
  fields.text.value = draft.text ?? editing.text;
  fields.role.value = draft.role ?? editing.role;
  fields.scene.value = draft.item ?? editing.scene;
  fields.whole.checked = draft.whole_speaker ?? false;
  document.getElementById("draft-note").textContent = note;
  dialog.showModal();
  fields[field].focus();
}

dialog.addEventListener("submit", async () => {
  const changes = {};
  if (fields.text.value !== editing.text) changes.text = fields.text.value;
  if (fields.scene.value !== editing.scene) changes.item = Number(fields.scene.value);
  if (fields.role.value !== editing.role || fields.whole.checked) {
    Object.assign(changes, { role: fields.role.value, whole_speaker: fields.whole.checked });
  }
  if (!Object.keys(changes).length) return;
  const { turn } = editing;
  const cause = await send({ kind: "turn", turn, ...changes });
  if (cause && !dialog.open) openEditor(turnRow(turn), "text", changes, statusLine.textContent);  // typing is not lost
});
dialog.addEventListener("keydown", (event) => {
  // While Chinese is being composed, Enter belongs to the input method.
  if (event.key !== "Enter" || event.isComposing || event.shiftKey || event.target.matches("button")) return;
  event.preventDefault();
  dialog.querySelector("form").requestSubmit();
});
dialog.addEventListener("close", () => dialog.open || select(current, false));
document.getElementById("cancel").addEventListener("click", () => dialog.close());

function move(step) {
  const rows = [...document.querySelectorAll(isItem(current) ? ".items tbody tr" : ".turn")];
  select(rows[rows.indexOf(current) + step]);
}

function setScore(score) {
  if (isItem(current)) send({ kind: "score", item: Number(current.dataset.item), score });
}

function setRole(role, event) {
  if (!isItem(current)) send({ kind: "turn", turn: Number(current.dataset.turn), role, whole_speaker: event.shiftKey });
}

const actions = {
  down: () => move(1),
  up: () => move(-1),
  transcript: () => select(turnRow(current.dataset.turn)),
  items: () => isItem(current) || select(document.getElementById(`i${current.dataset.scene}`) ?? document.getElementById("i1")),
  play() {
    const moments = current.querySelectorAll("a[data-start]");
    if (player.playing()) player.pause();
    else if (moments.length) player.play(moments[0], current.querySelector(".quote") ?? moments[0]);
  },
  accept() {
    if (!isItem(current)) return actions.edit();
    // A score typed a moment ago may still be on its way, and then the one on the page is not the one meant.
    const { item, accept } = current.dataset;
    const changing = [...unsent].some((edit) => edit.kind !== "turn" && edit.item === Number(item));
    if (accept && !changing) setScore(Number(accept));
    move(1);
  },
  edit: () => isItem(current) || openEditor(current, "text"),
  scene: () => isItem(current) || openEditor(current, "scene"),
  unassessable: () => setScore(null),
  withdraw: () => isItem(current) && send({ kind: "withdraw", item: Number(current.dataset.item) }),
  clinician: (event) => setRole("clinician", event),
  patient: (event) => setRole("patient", event),
  other: (event) => setRole("other", event),
  swap: () => send({ kind: "roles", swap: true }),
  confirm: () => send({ kind: "roles", swap: false }),
};
const KEYS = {
  arrowdown: "down", j: "down", arrowup: "up", k: "up", arrowright: "transcript", arrowleft: "items", " ": "play",
  enter: "accept", e: "edit", s: "scene", n: "unassessable", u: "withdraw",
  c: "clinician", p: "patient", o: "other", x: "swap",
};

document.addEventListener("keydown", (event) => {
  if (event.target.closest("dialog, audio") || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.matches("button, a, summary") && ["Enter", " "].includes(event.key)) return;
  const action = KEYS[event.key.toLowerCase()];
  if (!action && !/^\d$/.test(event.key)) return;
  event.preventDefault();
  if (event.repeat && !["down", "up"].includes(action)) return;
  if (action) actions[action](event);
  else setScore(Number(event.key));
});

document.addEventListener("click", (event) => {
  if (!event.target.closest("main")) return;
  const button = event.target.closest("button");
  const target = event.target.closest(".timeline a")?.hash;
  if (target) {
    event.preventDefault();
    return select(document.querySelector(target));
  }
  select(event.target.closest(ROWS), false);
  if (button?.dataset.action) actions[button.dataset.action](event);
  else if (button) setScore(Number(button.dataset.score));
});

addEventListener("beforeunload", (event) => unsent.size && event.preventDefault());
select(document.querySelector(ROWS), false);
