// What the user has asked for, and keeping the result in step with it.

import { command } from "./command.js";
import { choiceRow, element, lineView } from "./view.js";

const TYPING_PAUSE = 400; // milliseconds
const VARIANTS = [3, 5];
const $ = (id) => document.getElementById(id);

let models, limits, model;
let terms = []; // {kind: "keep" or "ban", word, line}; a kept word lasts as long as its line
let pending; // aborts the request that is under way
let timer;
let translation = "";

async function call(route, settings) {
  const response = await fetch(route, settings);
  const body = await response.json();
  if (!response.ok && !body.translations) throw new Error(body.error);
  return body;
}

function showError(error) {
  const silent = error instanceof TypeError || error instanceof SyntaxError;
  $("error").textContent = `Could not translate: ${silent ? "no answer from the server" : error.message}`;
  $("error").hidden = false;
}

function languageName(code, otherwise) {
  try {
    return new Intl.DisplayNames("en", { type: "language" }).of(code.replace("_", "-"));
  } catch {
    return code ?? otherwise;
  }
}

function chosenControls() {
  const radios = [...$("controls").querySelectorAll(":checked")].filter((radio) => radio.value);
  return Object.fromEntries(radios.map((radio) => [radio.name, radio.value]));
}

function showModel() {
  model = models[$("model").selectedIndex];
  terms = [];
  $("source-name").textContent = languageName(model.source, "Text");
  $("target-name").textContent = languageName(model.target, "Translation");
  $("text").lang = model.source ?? "";
  const [first, second] = model.tags.map((tag) => tag.name).filter((name) => /^\w+$/.test(name));
  $("pattern").value = "";
  $("pattern").placeholder = `such as _* ${second ?? ""} ${first ?? ""} _*`;
  const rows = {};
  for (const { name, value, meaning } of model.controls) {
    (rows[name] ??= [{ value: "", text: "any" }]).push({ value, text: value, meaning });
  }
  const counts = ["1", ...VARIANTS.filter((count) => count <= limits.max_beam).map(String)];
  rows.variants = counts.map((text, n) => ({ value: n ? text : "", text }));
  const before = chosenControls();
  $("controls").replaceChildren(
    ...Object.entries(rows).map(([name, choices]) => {
      const kept = choices.some((choice) => choice.value === before[name]);
      return choiceRow(name, choices, kept ? before[name] : "");
    }),
  );
  return translate();
}

function showTerms() {
  const items = terms.map((term) => {
    const text = `${term.kind === "keep" ? "Keep" : "Ban"} “${term.word}”`;
    const button = element("button", { className: term.kind === "keep" ? "met" : "failed" }, `${text} ✕`);
    button.setAttribute("aria-label", `Undo: ${text}`);
    button.onclick = () => {
      terms = terms.filter((each) => each !== term);
      translate({ focus: true });
    };
    return element("li", {}, button);
  });
  $("terms").replaceChildren(...items);
}

function openMenu(button, word, tag, line) {
  const menu = $("menu");
  $("menu-word").textContent = word;
  $("menu-tag").textContent = [tag.name, tag.meaning].filter(Boolean).join(", ");
  menu.returnValue = "";
  menu.showModal();
  const { left, top, bottom } = button.getBoundingClientRect();
  const below = bottom + menu.offsetHeight + 12 < innerHeight;
  menu.style.left = `${Math.max(8, Math.min(left, innerWidth - menu.offsetWidth - 24))}px`;
  menu.style.top = `${below ? bottom + 6 : Math.max(8, top - menu.offsetHeight - 6)}px`;
  menu.onclose = () => {
    const kind = menu.returnValue;
    if (!kind) return;
    const stays = (term) => term.word !== word || (kind === "keep" && term.kind === kind && term.line !== line);
    terms = [...terms.filter(stays), { kind, word, line }];
    translate({ focus: true });
  };
}

// The options for the whole text, and for each of its lines.
function wishes(lines) {
  const words = (wanted) => terms.filter(wanted).map((term) => term.word);
  const options = chosenControls();
  if (options.variants) options.variants = Number(options.variants);
  const pattern = $("pattern").value.replace(/[\s\p{Cc}]+/gu, " ").trim();
  if (pattern) options.tag_pattern = pattern;
  const ban = words((term) => term.kind === "ban");
  if (ban.length) options.ban = ban;
  const requests = lines.map((line) => {
    const require = words((term) => term.kind === "keep" && term.line === line);
    return require.length ? { require } : {};
  });
  return { options, requests };
}

async function translate({ focus = false } = {}) {
  clearTimeout(timer);
  pending?.abort();
  const { signal } = (pending = new AbortController());
  const q = $("text").value.trim();
  const lines = q.split("\n");
  terms = terms.filter((term) => term.kind === "ban" || lines.includes(term.line));
  showTerms();
  const { options, requests } = wishes(lines);
  let answer, failure;
  if (q) {
    $("output").setAttribute("aria-busy", true);
    const body = JSON.stringify({ q, model: model.name, ...options, requests });
    const headers = { "Content-Type": "application/json" };
    await call("translate", { method: "POST", headers, body, signal }).then(
      (value) => (answer = value),
      (error) => (failure = error),
    );
    if (signal.aborted) return;
  }
  const results = answer?.translations ?? [];
  const hadFocus = focus || $("lines").contains(document.activeElement);
  const views = results.map((result, n) =>
    lineView(result, model, (...chosen) => openMenu(...chosen, lines[n])),
  );
  $("lines").replaceChildren(...views.filter((_, n) => results[n].source));
  translation = answer?.translatedText.trim() ?? "";
  $("command").textContent = command(model, results.map((r) => r.source), options, requests);
  $("command").hidden = $("hint").hidden = !translation;
  $("copy-text").disabled = $("copy-command").disabled = !translation;
  const notices = [...$("lines").querySelectorAll(".notice")].map((each) => each.textContent);
  $("spoken").textContent = [translation, ...notices].join(" ");
  $("error").hidden = true;
  if (failure) showError(failure);
  $("output").setAttribute("aria-busy", false);
  if (hadFocus) ($("lines").querySelector(".word") ?? $("text")).focus({ preventScroll: true });
}

function typed() {
  const count = [...$("text").value].length;
  $("count").textContent = `${count.toLocaleString("en")} / ${limits.max_characters.toLocaleString("en")}`;
  pending?.abort();
  $("output").setAttribute("aria-busy", true);
  clearTimeout(timer);
  timer = setTimeout(translate, TYPING_PAUSE);
}

async function copy(button, text) {
  if (navigator.clipboard) {
    await navigator.clipboard.writeText(text);
  } else {
    // Another machine's page has no clipboard API over plain HTTP.
    const field = element("textarea", { value: text, className: "unseen" });
    button.after(field);
    field.select();
    document.execCommand("copy");
    field.remove();
    button.focus();
  }
  button.dataset.label ??= button.textContent;
  button.style.minWidth = `${button.offsetWidth}px`;
  button.textContent = $("spoken").textContent = "Copied";
  setTimeout(() => (button.textContent = button.dataset.label), 1200);
}

try {
  ({ models, limits } = await call("models"));
  for (const { name, source, target } of models) {
    const pair = target ? `${languageName(source)} → ${languageName(target)} · ` : "";
    $("model").append(element("option", {}, pair + name));
  }
  $("model").onchange = showModel;
  $("controls").onchange = $("pattern").onchange = () => translate();
  $("text").oninput = typed;
  $("copy-text").onclick = () => copy($("copy-text"), translation);
  $("copy-command").onclick = () => copy($("copy-command"), $("command").textContent);
  $("menu").onclick = (event) => {
    if (event.target === $("menu")) $("menu").close(""); // a click beside the menu
  };
  await showModel();
} catch (error) {
  showError(error);
}
