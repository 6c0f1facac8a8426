// Who the visitor is. The id outlasts the tab only on a device that they have said is their own.

const ID = "owl-client-id";
const DEVICE = "owl-device";
const TAB = "owl-tab";
const IDLE_MS = 10 * 60 * 1000;

// Storage throws in some private windows and frames.
function attempt(use, otherwise = null) {
  try {
    return use();
  } catch {
    return otherwise;
  }
}

export const blocked = attempt(() => {
  localStorage.setItem(TAB, "");
  localStorage.removeItem(TAB);
  return false;
}, true);

const saved = (key) => attempt(() => localStorage.getItem(key));
const save = (key, value) => attempt(() => (value ? localStorage.setItem(key, value) : localStorage.removeItem(key)));

// The history entry stands in for blocked storage. It outlasts a reload, and no other site can read it.
let tab = attempt(() => JSON.parse(sessionStorage.getItem(TAB))) ?? history.state?.owl ?? {};

function keep(changes) {
  tab = changes ? { ...tab, ...changes } : {};
  try {
    if (changes) sessionStorage.setItem(TAB, JSON.stringify(tab));
    else sessionStorage.removeItem(TAB);
  } catch {
    attempt(() => history.replaceState({ owl: tab }, ""));
  }
}

export function randomId() {
  return Array.from(crypto.getRandomValues(new Uint8Array(20)), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

export const current = () => tab.id ?? saved(ID);
export const lasts = () => !tab.id && Boolean(saved(ID) || saved(DEVICE) === "own");
export const isAsked = () => blocked || Boolean(saved(DEVICE));
export const isIdle = () => Boolean(tab.id) && Date.now() - tab.active >= IDLE_MS;
export const unsent = () => tab.unsent ?? [];

export function begin() {
  if (!current()) lasts() ? save(ID, randomId()) : keep({ id: randomId(), active: Date.now() });
  return current();
}

export function touch() {
  if (tab.id && Date.now() - tab.active > 1000) keep({ active: Date.now() });
}

export function keepUnsent(messages) {
  if (current()) keep({ unsent: messages });
}

export function setDevice(own) {
  const id = current();
  save(DEVICE, own ? "own" : "shared");
  save(ID, own && id);
  if (id) keep({ id: own ? undefined : id, active: Date.now() });
}

export function drop() {
  if (!tab.id) {
    save(ID, null);
    if (saved(DEVICE) === "own") save(DEVICE, null);
  }
  keep(null);
}
