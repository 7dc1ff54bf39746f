// Showing the server's answer.

import { capitalised, copy, element, notice, number, spaced, withAttributes } from "./dom.js";

// One line of the result. `choose(button, word, tag)` is called for a word that is pressed.
export function lineView(line, model, { task, options }, choose) {
  const failures = (line.outcomes ?? []).filter((each) => each.status === "failed");
  const parts = line.hypotheses.map((each, n) => {
    const row = wordsView(each, n ? [] : failures, model, choose);
    if (line.hypotheses.length === 1) return row;
    const button = element("button", { type: "button", className: "link copy" }, "Copy");
    button.onclick = () => copy(button, each.text);
    return element("div", { className: "variant" }, row, withAttributes(button, { "aria-label": `Copy variant ${n + 1}` }));
  });
  if (line.error) parts.push(notice(`Could not ${task} this: ${line.error}`, "failed"));
  else parts.push(...notices(line, failures, options));
  if (line.free) parts.push(freeView(line.free, model, task === "revise" ? "Before" : "Free translation"));
  return element("div", { className: "line" }, ...parts);
}

function notices(line, failures, options) {
  const { status, hypotheses, outcomes = [], warnings = [] } = line;
  const found = [];
  if (status === "met") found.push(notice("Changed as asked", "met"));
  if (status === "already") found.push(notice("No change was needed"));
  if (status === "failed" && !failures.length) found.push(notice("Could not do that", "failed"));
  if (status === "failed" && outcomes.some((each) => each.status === "met")) {
    found.push(notice("Changed in part"));
  }
  const several = outcomes.some((each) => each.sentence);
  for (const { control, text, reason } of failures) {
    const place = several ? ` in “${shortened(text)}”` : "";
    found.push(notice(`Could not ${wish(control)}${place}${reason ? `: ${reason}` : ""}.`, "failed"));
  }
  // These have notices of their own, in a writer's words.
  const others = warnings.filter((each) => !/^(could not meet|the controls leave|found only) /.test(each));
  found.push(...others.map((each) => notice(`${capitalised(each)}.`, "doubt")));
  if (options.tag_pattern && line.free) {
    found.push(notice("A tag pattern can change the meaning. Compare with the free translation.", "doubt"));
  }
  if (hypotheses.length < options.variants) {
    const count = hypotheses.length === 1 ? "one translation was" : `${hypotheses.length} variants were`;
    found.push(notice(`Only ${count} found, not ${options.variants}.`));
  }
  return found;
}

// An outcome's control, such as "tense=past", in a writer's words.
function wish(control) {
  const [, name, value] = control.match(/^([^=]*)=?(.*)$/s);
  const terms = { require: `keep “${value}”`, ban: `avoid “${value}”`, tag_pattern: "fit the tag pattern" };
  return Object.hasOwn(terms, name) ? terms[name] : spaced(`make the ${name} ${value}`);
}

// The text in parts, each with its start. A part that is one of `words` has its `index`.
function cut(text, words) {
  const parts = [];
  let done = 0;
  words.forEach((word, index) => {
    const start = word ? text.indexOf(word, done) : -1;
    if (start < 0) return;
    parts.push({ start: done, text: text.slice(done, start) }, { start, text: word, index });
    done = start + word.length;
  });
  return [...parts, { start: done, text: text.slice(done) }].filter((part) => part.text);
}

// The row's own text is the translation's, so that a selection copies that. Tags are drawn by CSS.
function wordsView({ text, words, tags, changed }, failures, model, choose) {
  const unmet = placesOf(failures, text);
  const buttons = [];
  const parts = cut(text, words).map(({ start, text: word, index }) => {
    if (index === undefined) return word;
    const tag = model.tags.find((each) => each.name === tags[index]) ?? { name: tags[index] };
    const inner = element(changed.includes(index) ? "mark" : "span", {}, word);
    const button = element("span", { className: "word", title: tag.meaning ?? "" }, inner);
    button.classList.toggle("unmet", unmet.some(([from, to]) => from <= start && start < to));
    button.style.setProperty("--tag", tag.colour ?? "");
    button.tabIndex = buttons.length ? -1 : 0;
    button.onclick = () => getSelection().isCollapsed && choose(button, word, tag);
    button.press = () => choose(button, word, tag);
    buttons.push(button);
    return withAttributes(button, { role: "button", "aria-haspopup": "dialog", "data-tag": tag.name });
  });
  const row = element("div", { className: "words", dir: "auto", lang: language(model) }, ...parts);
  // Tab stops once in a row, and the arrow keys move within it.
  row.onkeydown = (event) => {
    const at = buttons.indexOf(event.target);
    const step = row.matches(":dir(rtl)") ? -1 : 1;
    const next = buttons[{ ArrowLeft: at - step, ArrowRight: at + step, Home: 0, End: buttons.length - 1 }[event.key]];
    if (next) {
      [event.target.tabIndex, next.tabIndex] = [-1, 0];
      next.focus();
    } else if (event.key === "Enter" || event.key === " ") event.target.press();
    else return;
    event.preventDefault();
  };
  return withAttributes(row, { role: "toolbar", "aria-label": "Words of the translation" });
}

// Where each failed sentence starts and ends in the text.
function placesOf(failures, text) {
  const sentences = new Map(failures.map((each) => [each.sentence, each.text]));
  let done = 0;
  return [...sentences].sort(([one], [other]) => one - other).flatMap(([, sentence]) => {
    const start = text.indexOf(sentence, done);
    return start < 0 ? [] : [[start, (done = start + sentence.length)]];
  });
}

function freeView({ text, words, changed }, model, name) {
  const parts = cut(text, words).map((part) => (changed.includes(part.index) ? element("del", {}, part.text) : part.text));
  return element("p", { className: "free faint" }, `${name}: `, element("bdi", { lang: language(model) }, ...parts));
}

const language = (model) => (model.target ?? "").replace("_", "-");

export function fileView({ translatedFileUrl, name, segments, kept, findings }) {
  // Behind a proxy, the server does not know the address that the browser uses.
  const href = translatedFileUrl.slice(translatedFileUrl.indexOf("download_file/"));
  const link = element("a", { href, download: name, className: "primary" }, `Download ${name}`);
  const changes = findings.filter((each) => each.kind === "change");
  const doubts = findings.filter((each) => each.kind !== "change");
  const counts = [`${number(segments)} passage${segments === 1 ? "" : "s"}`];
  if (kept) counts.push(`${number(kept)} translated already`);
  if (changes.length) counts.push(`${number(changes.length)} changed`);
  if (doubts.length) counts.push(`${number(doubts.length)} to look at`);
  return element(
    "div",
    { className: "line" },
    element("div", { className: "actions" }, link),
    notice(counts.join(", "), doubts.length || !segments ? "" : "met"),
    ...[...doubts, ...changes].map(findingView),
  );
}

function findingView({ place, kind, text, message }) {
  const where = /^\d+$/.test(place) ? `Line ${place}` : capitalised(place);
  if (kind === "change") return notice(`${where}: “${text}” is now “${message}”`);
  // The message names a control by its flag.
  const plain = message.replace(/could not meet --(?:control )?'?([\w-]+)[ =](\S+?)'?(?= in sentence|:)/g,
    (_, name, value) => `could not ${wish(`${name.replaceAll("-", "_")}=${value.replace(/^'/, "")}`)}`);
  const left = kind === "error" ? " is left as it was" : "";
  return notice(`${where}, “${shortened(text)}”${left}: ${plain}`, kind === "warning" ? "doubt" : "failed");
}

const shortened = (text) => (text.length > 60 ? `${text.slice(0, 50)}…` : text);
