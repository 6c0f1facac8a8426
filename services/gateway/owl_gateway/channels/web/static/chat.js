// Sending, and following the history. Whatever arrives by both roads is shown once, by its id.

import * as identity from "./identity.js";
import * as view from "./view.js";
import { byId } from "./view.js";

const API = "../api/chat";
const SLOW_MS = 15000;
const RETRY_MS = 1000;
const POLL_TIMEOUT_MS = 35000;
// The server knows these too, but a student who types one and leaves at once never gets its answer.
const FORGET = /^\/(忘[记記]|忘记我|forget(me)?|erase)[。.!~]*$/;

const tabs = window.BroadcastChannel && new BroadcastChannel("owl");
let visit = newVisit();
let polling = new AbortController();

// What belongs to one identity. An answer that comes for an earlier visit is never shown.
function newVisit() {
  return { after: "", pending: new Map(), waiting: 0, results: 0, inEpisode: false };
}

function savePending() {
  identity.keepUnsent([...visit.pending.values()].filter((message) => !message.erases));
}

function settle(id) {
  if (!visit.pending.delete(id)) return;
  view.markUnsent(id);
  savePending();
}

function leave() {
  identity.drop();
  startAgain();
}

function startAgain() {
  visit = newVisit();
  polling.abort();
  view.clear();
  view.showTalk(false);
  view.showChoices([]);
  showNotes();
}

function forget(client) {
  visit.erased = true;
  tabs?.postMessage(client);
  leave();
}

function showNotes() {
  byId("device").hidden = identity.isAsked() || visit.inEpisode;
  byId("reach").hidden = identity.lasts() || !(identity.blocked || visit.inEpisode);
  byId("mine").hidden = identity.blocked || byId("reach").hidden;
  byId("leave-contact").hidden = !visit.inEpisode;
}

async function stream(client, body, onEvent) {
  const headers = { "Content-Type": "application/json", "X-Client-ID": client, "X-Reads-History": "1" };
  const response = await fetch(API, { method: "POST", headers, body: JSON.stringify(body) });
  const reader = response.body.getReader();
  const decoder = new TextDecoder();
  let unread = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const frames = (unread + decoder.decode(chunk.value, { stream: true })).split("\n\n");
    unread = frames.pop();
    frames.filter((frame) => frame.startsWith("data:")).forEach((frame) => onEvent(JSON.parse(frame.slice(5))));
  }
}

function say(text, preset) {
  const erases = FORGET.test(text.normalize("NFKC").replace(/\s/g, "").toLowerCase());
  // Typing it again is a retry too.
  const isOwn = (message) => message.client === (identity.current() ?? message.client);
  const again = [...visit.pending.values()].find((each) => each.text === text && !each.sending && isOwn(each));
  const client = erases ? identity.current() ?? identity.randomId() : identity.begin();
  if (erases && !again) forget(client);
  if (!erases) visit.client = client;
  send(again ?? { id: identity.randomId(), text, preset, client, erases });
}

async function send(message) {
  const { id, text, preset, client } = message;
  const own = visit;
  const before = own.results;
  let error = "";
  own.pending.set(id, Object.assign(message, { sending: true }));
  own.waiting += 1;
  savePending();
  view.show("own", text, id);
  view.markUnsent(id);
  view.showChoices([]);
  view.showStatus("thinking");
  // The stream stays open after the local line, so that a late reply or hotline still shows.
  const slow = setTimeout(() => own === visit && own.results === before && view.showLocal("slow"), SLOW_MS);
  try {
    await stream(client, { id, text, preset }, (event) => {
      if (event.type === "error") error = event.code;
      if (event.forgotten && identity.current() === client) {
        forget(client);
        view.show(event.kind, event.reply);
      }
      // A hotline is fixed text, and is owed even to a student who has just asked to be forgotten.
      if (own !== visit && own.erased && event.kind === "hotline") view.show(event.kind, event.reply);
      if (own !== visit) return;
      if (event.type === "status") view.showStatus(event.stage);
      if (event.type === "result") receive(event.kind, event.reply, message.erases ? "" : event.id);
    });
  } catch {
    error = "offline";
  }
  clearTimeout(slow);
  message.sending = false;
  own.waiting -= 1;
  if (own !== visit) return;
  if (!own.waiting) view.showStatus("");
  const answered = own.results > before;
  if (error === "no_reply" || (answered && !error)) settle(id);
  if (own.pending.has(id)) view.markUnsent(id, () => send(message));
  if (!answered) view.showLocal(error === "no_reply" ? "unanswered" : message.erases ? "unerased" : "offline");
}

function receive(kind, text, id) {
  visit.results += 1;
  if (kind === "reply" && visit.waiting <= 1) view.showStatus("");
  view.show(kind, text, id);
}

// Asking for what comes after a message tells the server that it has been shown.
async function poll(client) {
  const own = visit;
  const { signal } = (polling = new AbortController());
  const timeout = setTimeout(() => polling.abort(), POLL_TIMEOUT_MS);
  const options = { headers: { "X-Client-ID": client }, signal };
  const history = await fetch(`${API}/history?wait&after=${encodeURIComponent(own.after)}`, options)
    .then((response) => response.json())
    .finally(() => clearTimeout(timeout));
  if (own !== visit || document.hidden || clearIfIdle()) return false;
  const kept = new Set([...history.messages.map((each) => each.id), ...own.pending.keys()]);
  if (history.whole && own.after) view.keepOnly(kept);
  // What was never sent belongs after the history that a reload brings back.
  const restored = own.after || !history.messages.length ? [] : [...own.pending.values()].filter((message) => !message.sending && !message.erases);
  restored.forEach((message) => view.remove(message.id));
  for (const message of history.messages) {
    if (message.from !== "student") receive(message.kind, message.text, message.id);
    else view.show("own", message.text, message.id);
    settle(message.id);
  }
  restored.filter((message) => own.pending.has(message.id)).forEach(showUnsent);
  own.after = history.messages[history.messages.length - 1]?.id ?? (history.whole ? "" : own.after);
  own.inEpisode = history.in_episode;
  view.showTalk(history.talking);
  view.showChoices(history.choices, say);
  showNotes();
  if (history.messages.length) view.scrollDown();
  return history.messages.length > 0;
}

function showUnsent(message) {
  view.show("own", message.text, message.id);
  view.markUnsent(message.id, () => send(message));
}

async function follow() {
  for (;;) {
    const client = !clearIfIdle() && !document.hidden && identity.current();
    if (client) visit.client = client;
    const more = client && (await poll(client).catch(() => false));
    if (!more) await new Promise((resume) => setTimeout(resume, client ? RETRY_MS : RETRY_MS / 5));
  }
}

function clearIfIdle() {
  if (!identity.isIdle()) return false;
  leave();
  view.show("local", view.line("idle"));
  return true;
}

async function offerPresets() {
  for (const preset of await (await fetch(`${API}/presets`)).json()) {
    if (preset.fields.length) continue; // This page knows nothing about its visitor.
    byId("presets").append(view.button(preset.question, () => say(preset.question, preset.id)));
  }
}

function submit(event) {
  event.preventDefault();
  const text = byId("text").value.trim();
  view.write("");
  if (text) say(text);
}

function setDevice(own) {
  identity.setDevice(own);
  showNotes();
  byId("text").focus();
}

// iOS keeps the page's height when the keyboard opens, and would push the conversation out of sight.
function fitKeyboard() {
  if (visualViewport.scale === 1) document.body.style.height = `${visualViewport.height}px`;
  view.scrollDown();
}

byId("compose").onsubmit = submit;
byId("text").oninput = view.fitInput;
byId("text").onkeydown = (event) => {
  // Enter also picks a word in a Chinese input method; Safari reports that only as code 229.
  if (event.key === "Enter" && !event.shiftKey && !event.isComposing && event.keyCode !== 229) submit(event);
};
byId("sos").onclick = () => say(byId("sos").dataset.say);
byId("forget").onclick = () => byId("confirm").showModal();
byId("erase").onclick = () => say(byId("erase").dataset.say);
byId("leave-contact").onclick = () => byId("contact").showModal();
byId("contact-form").onsubmit = (event) => {
  event.preventDefault();
  const text = byId("contact-text").value.trim();
  byId("contact-text").value = "";
  byId("contact").close();
  if (text) say(byId("contact-form").dataset.say + text);
};
for (const close of document.querySelectorAll("[data-close]")) close.onclick = () => close.closest("dialog").close();
for (const answer of document.querySelectorAll("[data-own]")) answer.onclick = () => setDevice(answer.dataset.own === "yes");
for (const type of ["keydown", "pointerdown", "input", "wheel"]) {
  addEventListener(type, () => clearIfIdle() || identity.touch(), { capture: true, passive: true });
}
document.addEventListener("visibilitychange", () => clearIfIdle() || (document.hidden && polling.abort()));
addEventListener("storage", () => (visit.client && visit.client !== identity.current() ? startAgain() : showNotes()));
if (tabs) tabs.onmessage = (event) => event.data === identity.current() && leave();
if (window.visualViewport) visualViewport.onresize = fitKeyboard;
setInterval(clearIfIdle, 5000);

if (!clearIfIdle()) {
  for (const message of identity.unsent()) {
    if (message.client !== identity.current()) continue;
    visit.pending.set(message.id, Object.assign(message, { sending: false }));
    showUnsent(message);
  }
}
showNotes();
offerPresets().catch(() => {});
follow();
