// What the user has asked for, and keeping the result in step with it.

import { call } from "./api.js";
import { command } from "./command.js";
import { $, copy, element, number } from "./dom.js";
import { chosenControls, showControls } from "./form.js";
import { askAbout, overruled, showTerms, withTerm } from "./terms.js";
import { fileView, lineView } from "./view.js";

const TYPING_PAUSE = 400; // milliseconds
const FIELDS = { text: "value", draft: "value", pattern: "value", tags: "checked", revising: "checked" };

let models, limits, model;
let terms = [];
let file; // while there is one, it takes the text's place
let pending; // aborts the request that is under way
let timer;
let translation = "";

const task = () => ($("revising").checked ? "revise" : "translate");
// A terminal would act on control characters in the copied command.
const linesOf = (id) => $(id).value.replace(/[^\P{Cc}\n\t]/gu, "").trim().split("\n");
const inputLines = () => linesOf(task() === "revise" ? "draft" : "text");

function save() {
  const fields = Object.entries(FIELDS).map(([id, property]) => [id, $(id)[property]]);
  const state = { ...Object.fromEntries(fields), model: model.name, controls: chosenControls(), terms };
  try {
    sessionStorage.setItem("lasyn", JSON.stringify(state));
  } catch {
    // Storage is full or forbidden. The page works without it.
  }
}

function saved() {
  try {
    return JSON.parse(sessionStorage.getItem("lasyn")) ?? {};
  } catch {
    return {};
  }
}

function languageName(code, otherwise) {
  try {
    return new Intl.DisplayNames("en", { type: "language" }).of(code.replace("_", "-"));
  } catch {
    return code ?? otherwise;
  }
}

function showModel(chosen) {
  model = models[$("model").selectedIndex];
  $("target-name").textContent = languageName(model.target, "Translation");
  $("draft-name").textContent = `${languageName(model.target, "Your")} translation`;
  [$("text").lang, $("draft").lang] = [model.source ?? "", model.target ?? ""];
  const [first, second] = model.tags.map((tag) => tag.name).filter((name) => /^\w+$/.test(name));
  $("pattern").placeholder = `such as _* ${second ?? ""} ${first ?? ""} _*`;
  showControls(model, limits, chosen);
}

function showInput() {
  const revising = task() === "revise";
  $("source-name").textContent = languageName(model.source, "Source") + (revising ? " original (optional)" : "");
  $("text").placeholder = revising ? "What it translates, line for line" : "Type or paste a text, or drop a file";
  $("text").rows = revising ? 2 : 4;
  $("text-field").hidden = $("actions").hidden = $("tags").parentElement.hidden = !!file;
  $("draft-field").hidden = !!file || !revising;
  $("variants-row").hidden = $("pattern-row").hidden = !!file || revising;
  $("file").hidden = !file;
  $("file").textContent = `${file?.name} ✕`;
  $("file").setAttribute("aria-label", `Close ${file?.name}`);
  for (const id of ["text", "draft"]) {
    const count = [...$(id).value].length;
    $(`${id}-count`).textContent = count ? `${number(count)} / ${number(limits.max_characters)}` : "";
  }
}

// All that the user asks: the options for the whole text, and those for each of its lines.
function wishes() {
  const words = (wanted) => terms.filter(wanted).map((term) => term.word);
  const { variants, ...options } = chosenControls();
  const pattern = $("pattern").value.replace(/[\s\p{Cc}]+/gu, " ").trim();
  if (task() === "translate" && !file) {
    if (variants) options.variants = Number(variants);
    if (pattern) options.tag_pattern = pattern;
  }
  const ban = words((term) => term.kind === "ban");
  if (ban.length) options.ban = ban;
  const lines = inputLines();
  const requests = lines.map((line) => {
    const require = words((term) => term.kind === "keep" && term.line === line);
    return require.length ? { require } : {};
  });
  const originals = task() === "revise" && $("text").value.trim() ? linesOf("text") : undefined;
  return { task: task(), lines, originals, options, requests };
}

function checkSize(lines) {
  const characters = [...lines.join("\n")].length;
  const sizes = [[characters, limits.max_characters, "characters"], [lines.length, limits.max_lines, "lines"]];
  for (const [size, limit, unit] of sizes) {
    if (size <= limit) continue;
    const advice = "Shorten it, or save it as a file and drop that here.";
    throw new Error(`this text has ${number(size)} ${unit}, and the limit is ${number(limit)}. ${advice}`);
  }
}

function ask({ task, lines, originals, options, requests }, signal) {
  const onBusy = () => showWaiting("The server is busy. This will be tried again in a moment.");
  if (file) {
    if (file.size > limits.max_file_bytes) {
      throw new Error(`${file.name} is over the limit of ${number(limits.max_file_bytes / 1e6)} MB.`);
    }
    const body = new FormData();
    const fields = { file, model: model.name, revise: task === "revise", ...options };
    for (const [name, values] of Object.entries(fields)) [values].flat().forEach((each) => body.append(name, each));
    showWaiting(`Working on ${file.name}…`);
    return call("translate_file", { body, signal, onBusy });
  }
  if (!lines[0]) return undefined;
  [lines, originals ?? []].forEach(checkSize);
  if (originals && originals.length !== lines.length) {
    const counts = `${originals.length} in the original, ${lines.length} in the translation`;
    throw new Error(`the two texts must have the same lines (${counts}). Or leave the original out.`);
  }
  const body = { q: lines.join("\n"), originals: originals?.join("\n"), model: model.name, ...options, requests };
  if (options.tag_pattern) body.compare = true;
  if (task === "revise") body.tags = true;
  return call(task, { body, signal, onBusy });
}

function showWaiting(text) {
  $("waiting").textContent = text;
  $("waiting").hidden = !text;
}

function showError(error) {
  $("error").textContent = error ? `Could not ${task()}: ${error.message}` : "";
  $("error").hidden = !error;
}

// What is shown no longer answers what is asked, so none of it may be copied.
function outdate() {
  clearTimeout(timer);
  pending?.abort();
  $("output").setAttribute("aria-busy", true);
  for (const button of $("output").querySelectorAll("#actions button, .copy")) button.disabled = true;
  $("lines").querySelector("a")?.closest(".line").remove();
  showInput();
  save();
}

async function update({ focus = false } = {}) {
  terms = terms.filter((term) => term.kind === "ban" || (!file && inputLines().includes(term.line)));
  outdate();
  showTerms(terms, dropTerm);
  const { signal } = (pending = new AbortController());
  const asked = wishes();
  let answer, failure;
  try {
    answer = await ask(asked, signal);
  } catch (error) {
    failure = error;
  }
  if (signal.aborted) return;
  const earlier = overruled(terms, answer?.translations ?? []);
  if (earlier) return dropTerm(earlier);
  const hadFocus = focus || $("lines").contains(document.activeElement);
  showWaiting("");
  showError(failure);
  showAnswer(answer, asked);
  $("output").setAttribute("aria-busy", false);
  if (hadFocus) focusResult();
}

function showAnswer(answer, asked) {
  const views = (answer?.translations ?? []).flatMap((line, n) =>
    asked.lines[n].trim() ? [lineView(line, model, asked, (...chosen) => chooseWord(n, ...chosen))] : [],
  );
  $("lines").replaceChildren(...(answer?.translatedFileUrl ? [fileView(answer)] : views));
  translation = answer?.translatedText?.trim() ?? "";
  $("command").textContent = translation && command(model, asked);
  $("command").hidden = !$("command").textContent;
  $("hint").hidden = !translation;
  $("copy-text").disabled = $("edit").disabled = !translation;
  $("copy-command").disabled = $("command").hidden;
  const notices = [...$("lines").querySelectorAll(".notice")].map((each) => each.textContent);
  $("spoken").textContent = [translation, ...notices].join(" ");
}

function focusResult() {
  ($("lines").querySelector(".word") ?? $("text")).focus({ preventScroll: true });
}

async function chooseWord(n, button, word, tag) {
  const kind = await askAbout(button, word, tag);
  if (kind) {
    terms = withTerm(terms, { kind, word, line: inputLines()[n] });
    update({ focus: true });
  } else if (!button.isConnected) focusResult(); // an answer came while the menu was open
}

function dropTerm(term) {
  terms = terms.filter((each) => each !== term);
  update({ focus: true });
}

function useFile(chosen) {
  file = chosen;
  $("picker").value = "";
  $("lines").replaceChildren();
  update();
}

function listen() {
  $("model").onchange = () => {
    terms = [];
    $("pattern").value = "";
    showModel(chosenControls());
    update();
  };
  $("modes").onchange = $("controls").onchange = $("pattern").onchange = () => update();
  $("tags").onchange = $("pattern").oninput = save;
  $("text").oninput = $("draft").oninput = () => {
    outdate();
    timer = setTimeout(update, TYPING_PAUSE);
  };
  $("copy-text").onclick = () => copy($("copy-text"), translation);
  $("copy-command").onclick = () => copy($("copy-command"), $("command").textContent);
  $("edit").onclick = () => {
    [$("draft").value, $("revising").checked] = [translation, true];
    update();
    $("draft").focus();
  };
  $("choose-file").onclick = () => $("picker").click();
  $("picker").onchange = () => useFile($("picker").files[0]);
  $("file").onclick = () => {
    useFile(undefined);
    $("choose-file").focus();
  };
  for (const kind of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(kind, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      $("input").classList.toggle("dropping", kind === "dragover");
      if (kind !== "drop") return;
      if (event.dataTransfer.files.length > 1) showError(new Error("drop one file at a time."));
      else useFile(event.dataTransfer.files[0]);
    });
  }
}

try {
  ({ models, limits } = await call("models"));
  const state = saved();
  for (const { name, source, target } of models) {
    const pair = target ? `${languageName(source)} → ${languageName(target)} · ` : "";
    $("model").append(element("option", { selected: name === state.model }, pair + name));
  }
  for (const [id, property] of Object.entries(FIELDS)) if (id in state) $(id)[property] = state[id];
  showModel(state.controls ?? {});
  terms = model.name === state.model ? state.terms : [];
  listen();
  await update();
} catch (error) {
  showError(error);
}
