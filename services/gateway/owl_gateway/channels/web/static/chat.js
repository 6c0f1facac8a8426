"use strict";

const API = "../api/chat";
const SLOW_MS = 15000;
const POLL_MS = 4000;
const ID_KEY = "owl-client-id";
const PHONES = /\b(1235[56]|1[12]0)\b/;
const DIALLED = ["hotline", "local", "outage", "refused"];

const byId = (id) => document.getElementById(id);
const log = byId("log");
const input = byId("text");
let client = stored((storage) => storage.getItem(ID_KEY));
let waiting = 0;
let results = 0;

// Storage throws in some private windows and frames; the id then lasts as long as the page.
function stored(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

function clientId() {
  if (!client) {
    const bytes = crypto.getRandomValues(new Uint8Array(24));
    client = Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
    stored((storage) => storage.setItem(ID_KEY, client));
  }
  return client;
}

function line(name) {
  const choices = byId("lines").content.querySelectorAll(`[data-line="${name}"]`);
  return choices[Math.floor(Math.random() * choices.length)]?.textContent ?? "";
}

function element(tag, className, text) {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

function show(kind, text) {
  const bubble = element("p", "", "");
  (DIALLED.includes(kind) ? text.split(PHONES) : [text]).forEach((part, index) => {
    bubble.append(index % 2 ? Object.assign(element("a", "", part), { href: `tel:${part}` }) : part);
  });
  const message = element("div", `message ${kind}`, "");
  const label = line(`label-${kind}`);
  message.append(bubble, label && element("small", "", label));
  byId("welcome").hidden = true;
  log.append(message);
  scrollDown();
}

function scrollDown() {
  byId("scroll").scrollTop = byId("scroll").scrollHeight;
}

function showLocal(name) {
  show("local", `${line(name)}\n${line("hotline")}`);
}

function showStatus(stage) {
  const status = byId("status");
  status.hidden = !stage;
  status.textContent = status.dataset[stage] ?? "";
  scrollDown();
}

async function post(path, body, onEvent) {
  const headers = { "Content-Type": "application/json", "X-Client-ID": clientId() };
  const response = await fetch(API + path, { method: "POST", headers, body: JSON.stringify(body) });
  const reader = response.body.getReader();
  const decoder = new TextDecoder();
  let unread = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const frames = (unread + decoder.decode(chunk.value, { stream: true })).split("\n\n");
    unread = frames.pop();
    frames.filter((frame) => frame.startsWith("data:")).forEach((frame) => onEvent(JSON.parse(frame.slice(5))));
  }
}

// Resolves to whether OWL itself answered.
async function ask(text, preset) {
  show("own", text);
  showStatus("thinking");
  waiting += 1;
  const before = results;
  let error = "";
  // The stream stays open after the local line, so that a late reply or hotline still shows.
  const slow = setTimeout(() => results === before && showLocal("slow"), SLOW_MS);
  try {
    await post("", { text, preset }, (event) => {
      if (event.type === "status") showStatus(event.stage);
      if (event.type === "error") error = event.code;
      if (event.type === "result") receive(event);
    });
  } catch {
    error = "offline";
  }
  clearTimeout(slow);
  waiting -= 1;
  if (!waiting) showStatus("");
  if (results === before || error === "offline") showLocal(error === "no_reply" ? "unanswered" : "offline");
  const answered = results > before && !error;
  if (!answered && error !== "no_reply" && !input.value) write(text);
  return answered;
}

function receive(event) {
  results += 1;
  if (event.kind === "reply" && waiting <= 1) showStatus("");
  show(event.kind, event.reply);
}

async function poll() {
  if (client && !document.hidden) await post("/inbox", {}, (event) => event.reply && receive(event)).catch(() => {});
  setTimeout(poll, POLL_MS);
}

async function offerPresets() {
  for (const preset of await (await fetch(`${API}/presets`)).json()) {
    if (preset.fields.length) continue; // This page knows nothing about its visitor.
    const button = element("button", "", preset.question);
    button.onclick = () => ask(preset.question, preset.id);
    byId("presets").append(button);
  }
}

function write(text) {
  input.value = text;
  fitInput();
}

function fitInput() {
  input.style.height = "auto";
  input.style.height = `${input.scrollHeight + 2}px`;
}

byId("compose").onsubmit = (event) => {
  event.preventDefault();
  const text = input.value.trim();
  write("");
  if (text) ask(text);
};
input.oninput = fitInput;
input.onkeydown = (event) => {
  // Enter also picks a word in a Chinese input method; Safari reports that only as code 229.
  if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229) return;
  byId("compose").onsubmit(event);
};
byId("sos").onclick = () => ask(byId("sos").dataset.say);
byId("forget").onclick = () => byId("confirm").showModal();
byId("keep").onclick = () => byId("confirm").close();
byId("erase").onclick = async () => {
  byId("confirm").close();
  log.replaceChildren();
  // The id is dropped only once the erasure is confirmed: without it, nobody could ask again.
  if (await ask(byId("erase").dataset.say)) {
    client = null;
    stored((storage) => storage.removeItem(ID_KEY));
  }
};

offerPresets().catch(() => {});
poll();
