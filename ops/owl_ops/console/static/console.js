"use strict";

// Keeps a page current. Only elements marked data-live are replaced, and none of those holds a draft.
const POLL_MS = 2500; // To the next tick, which makes it 3 s.
const ROOT = "/console";
const DRAFTS = "owl-drafts";
const main = document.querySelector("main");
const byId = (id) => document.getElementById(id);
const shown = new Map([...document.querySelectorAll("[data-live]")].map((part) => [part.id, part.outerHTML]));

// A message that came while the page was open counts as seen, for closing the case, once it has been in view.
const inView = new IntersectionObserver(
  (changes) => {
    const seen = document.querySelector("input[name=seen]");
    for (const { target, isIntersecting } of changes) {
      if (seen && isIntersecting) seen.value = Math.max(seen.value, target.closest("li").dataset.place);
    }
  },
  { threshold: 0.9, rootMargin: "0px 0px -64px" },
);

function watchTimeline() {
  inView.disconnect();
  for (const words of document.querySelectorAll("[data-place] blockquote")) inView.observe(words);
}

async function ask(url, headers = {}) {
  const response = await fetch(url, { headers, redirect: "manual", signal: AbortSignal.timeout?.(10000) });
  if (response.type === "opaqueredirect") throw new Error("lapsed");
  if (!response.ok) throw new Error(response.status === 404 ? "gone" : "offline");
  return response;
}

async function refresh() {
  const response = await ask(main.dataset.source, { "X-Version": main.dataset.version ?? "" });
  if (response.status === 204) return;
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const box = byId("reply");
  const before = box?.getBoundingClientRect().top;
  main.dataset.version = page.querySelector("main").dataset.version ?? "";
  for (const [id, old] of shown) {
    const fresh = page.getElementById(id);
    if (fresh && fresh.outerHTML !== old) {
      shown.set(id, fresh.outerHTML);
      byId(id).replaceWith(fresh);
    }
  }
  watchTimeline();
  // The reply box stays under the teacher's thumb while the talk above it grows.
  if (box && before < innerHeight && before > 0) scrollBy(0, box.getBoundingClientRect().top - before);
}

async function count() {
  const state = await (await ask(`${ROOT}/waiting`)).json();
  byId("waiting").textContent = state.waiting || "";
  watch.hear(state);
}

let nextPoll = 0;

function tick() {
  watch?.tick();
  if (Date.now() >= nextPoll) poll();
}

async function poll() {
  nextPoll = Infinity;
  let trouble = "";
  try {
    if (watch) await count();
    if (main.dataset.source && !document.hidden) await refresh();
  } catch (error) {
    watch?.miss();
    trouble = ["lapsed", "gone"].includes(error.message) ? error.message : "offline";
  }
  for (const notice of document.querySelectorAll("[data-trouble]")) notice.hidden = notice.dataset.trouble !== trouble;
  nextPoll = Date.now() + POLL_MS;
}

// Sending one form loads the page again, which would empty the others.
function keepOtherDrafts(event) {
  const others = [...document.querySelectorAll("textarea[data-draft]")].filter((box) => box.form !== event.target);
  const drafts = others.map((box) => [box.dataset.draft, box.value]).filter(([, text]) => text);
  sessionStorage.setItem(DRAFTS, JSON.stringify(Object.fromEntries(drafts)));
}

function restoreDrafts() {
  const drafts = JSON.parse(sessionStorage.getItem(DRAFTS) ?? "{}");
  sessionStorage.removeItem(DRAFTS);
  for (const box of document.querySelectorAll("textarea[data-draft]")) box.value ||= drafts[box.dataset.draft] ?? "";
}

byId("print")?.addEventListener("click", () => print());
if (main.dataset.source || watch) {
  new Worker(`${ROOT}/static/ticker.js`).onmessage = tick;
  poll();
}
main.addEventListener("submit", keepOtherDrafts);
restoreDrafts();
