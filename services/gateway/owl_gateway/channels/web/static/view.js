// What is on the page. Text is only ever set as text.

const NUMBERS = /\b(1235[56]|96110|0\d{2,3}[- ]?\d{3,4} ?\d{4}|1[3-9]\d[- ]?\d{4}[- ]?\d{4}|1[12]0|119)\b(?! ?[分度°%米克元字]|\.\d)/;
// Without one of these, 120 is more likely an answer to a sum.
const CALLING = /[打拨]|电话|热线|报警|急救|联系|1235[56]/;
const CRAMPED_PX = 320;

export const byId = (id) => document.getElementById(id);
const log = byId("log");
const shown = new Map();

export function line(name) {
  const choices = byId("lines").content.querySelectorAll(`[data-line="${name}"]`);
  return choices[Math.floor(Math.random() * choices.length)]?.textContent ?? "";
}

function element(tag, className, text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

export function button(text, onclick) {
  return Object.assign(element("button", "", text), { type: "button", onclick });
}

export function show(kind, text, id) {
  if (shown.has(id)) return;
  const bubble = element("p", "");
  const dials = kind === "human" || (kind !== "own" && CALLING.test(text));
  (dials ? text.split(NUMBERS) : [text]).forEach((part, index) => {
    const href = `tel:${part.replace(/\D/g, "")}`;
    bubble.append(index % 2 ? Object.assign(element("a", "", part), { href }) : part);
  });
  const message = element("div", `message ${kind}`);
  const label = line(`label-${kind}`);
  message.append(label && element("small", kind === "own" ? "unseen" : "", label), bubble);
  if (id) shown.set(id, message);
  byId("welcome").hidden = true;
  log.append(message);
  scrollDown();
}

export function showLocal(name) {
  show("local", `${line(name)}\n${line("hotline")}`);
}

// With no `retry`, the mark comes off.
export function markUnsent(id, retry) {
  const message = shown.get(id);
  const mark = message?.querySelector(".retry");
  if (mark?.contains(document.activeElement)) byId("text").focus();
  mark?.remove();
  message?.classList.toggle("unsent", Boolean(retry));
  if (!retry || !message) return;
  const note = element("div", "retry", line("unsent"));
  note.append(button(line("retry"), retry));
  message.append(note);
}

export function remove(id) {
  shown.get(id)?.remove();
  shown.delete(id);
}

export function keepOnly(ids) {
  for (const id of shown.keys()) if (!ids.has(id)) shown.delete(id);
  const kept = new Set(shown.values());
  for (const message of [...log.children]) if (!kept.has(message)) message.remove();
}

export function clear() {
  shown.clear();
  log.replaceChildren();
  showStatus("");
  document.querySelectorAll("dialog").forEach((dialog) => dialog.close());
  byId("contact-text").value = "";
  write("");
  byId("welcome").hidden = false;
}

export function showStatus(stage) {
  const status = byId("status");
  status.hidden = !stage || !byId("talk").hidden;
  status.textContent = status.dataset[stage] ?? "";
  if (stage) scrollDown();
}

export function showTalk(talking) {
  byId("talk").hidden = !talking;
  byId("text").placeholder = line(talking ? "to-person" : "to-her");
}

export function showChoices(choices, choose) {
  const box = byId("choices");
  if (choices.join("") === box.dataset.choices) return;
  if (box.contains(document.activeElement)) byId("text").focus();
  box.dataset.choices = choices.join("");
  box.replaceChildren(...choices.map((text) => button(line(`choice-${text}`) || text, () => choose(text))));
  scrollDown();
}

export function write(text) {
  byId("text").value = text;
  fitInput();
}

export function fitInput() {
  const input = byId("text");
  input.style.height = "auto";
  input.style.height = `${input.scrollHeight + 2}px`;
}

// With the keyboard open there is room for the last message, or for the notes under it.
export function scrollDown() {
  const main = byId("scroll");
  const notes = main.clientHeight < CRAMPED_PX ? main.querySelector("aside").offsetHeight : 0;
  if (log.children.length) main.scrollTop = main.scrollHeight - main.clientHeight - notes;
}
