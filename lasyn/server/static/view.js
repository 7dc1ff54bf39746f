// Builds the page's parts. Text only ever enters as text nodes, never as markup.

const NOTICES = {
  met: "Changed as asked",
  already: "No change was needed",
  failed: "Could not do that",
};

export function element(name, properties = {}, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children);
  return made;
}

// A row of radio buttons. `choices` have a value, a text and perhaps a meaning.
export function choiceRow(name, choices, chosen) {
  const title = element("span", { id: `title-${name}` }, name[0].toUpperCase() + name.slice(1).replaceAll("_", " "));
  const labels = choices.map(({ value, text, meaning = "" }) => {
    const radio = element("input", { type: "radio", name, value, checked: value === chosen });
    return element("label", { title: meaning }, radio, text);
  });
  const group = element("div", { className: "choices" }, ...labels);
  group.setAttribute("role", "radiogroup");
  group.setAttribute("aria-labelledby", title.id);
  return element("div", { className: "control" }, title, group);
}

// One line of the result. `choose(button, word, tag)` is called for a word that is pressed.
export function lineView(line, model, choose) {
  const parts = line.hypotheses.map((each) => wordsView(each, model, choose));
  if (line.status) parts.push(notice(NOTICES[line.status], line.status));
  if (line.error) parts.push(notice(`Could not translate this: ${line.error}`, "failed"));
  parts.push(...(line.warnings ?? []).map((warning) => notice(warning, "")));
  if (line.free) parts.push(freeView(line.free, model));
  return element("div", { className: "line" }, ...parts);
}

const notice = (text, kind) => element("p", { className: `notice ${kind}` }, text);

function wordsView({ words, tags, changed }, model, choose) {
  const buttons = words.map((word, n) => {
    const tag = model.tags.find((each) => each.name === tags[n]) ?? { name: tags[n] };
    const label = element("small", {}, tag.name);
    label.style.background = tag.colour ?? "";
    const text = element(changed.includes(n) ? "mark" : "span", {}, word);
    const button = element("button", { type: "button", className: "word" }, text, label);
    button.setAttribute("aria-haspopup", "dialog");
    return Object.assign(button, {
      title: tag.meaning ?? "",
      tabIndex: n ? -1 : 0,
      onclick: () => choose(button, word, tag),
    });
  });
  const row = element("div", { className: "words", dir: "auto", lang: language(model) }, ...buttons);
  row.setAttribute("role", "toolbar");
  row.setAttribute("aria-label", "Words of the translation");
  // Tab stops once in a row, and the arrow keys move within it.
  row.onkeydown = (event) => {
    const at = buttons.indexOf(event.target);
    const step = row.matches(":dir(rtl)") ? -1 : 1;
    const places = { ArrowLeft: at - step, ArrowRight: at + step, Home: 0, End: words.length - 1 };
    const next = buttons[places[event.key]];
    if (!next) return;
    event.preventDefault();
    [event.target.tabIndex, next.tabIndex] = [-1, 0];
    next.focus();
  };
  return row;
}

function freeView({ text, words, changed }, model) {
  const parts = [];
  let done = 0;
  words.forEach((word, n) => {
    const start = text.indexOf(word, done);
    if (start < 0) return;
    parts.push(text.slice(done, start), changed.includes(n) ? element("del", {}, word) : word);
    done = start + word.length;
  });
  const free = element("bdi", { lang: language(model) }, ...parts, text.slice(done));
  return element("p", { className: "free" }, "Free translation: ", free);
}

const language = (model) => (model.target ?? "").replace("_", "-");
