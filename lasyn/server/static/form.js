// The controls, as rows of radio buttons.

import { $, capitalised, element, spaced, withAttributes } from "./dom.js";

const VARIANTS = [3, 5];
// Where the result stands below the controls, all but the language file's first few fold away.
const STACKED = "(max-width: 54rem)";
const ALWAYS_SHOWN = 3;

export function chosenControls() {
  const radios = [...$("controls").querySelectorAll(":checked")].filter((radio) => radio.value);
  return Object.fromEntries(radios.map((radio) => [radio.name, radio.value]));
}

export function showControls(model, limits, chosen) {
  const tables = new Map();
  for (const { name, value, meaning } of model.controls) {
    if (!tables.has(name)) tables.set(name, [{ value: "", text: "any" }]);
    tables.get(name).push({ value, text: spaced(value), meaning });
  }
  const rows = [...tables].map(([name, choices]) => choiceRow(name, choices, chosen[name]));
  if (matchMedia(STACKED).matches && rows.length > ALWAYS_SHOWN + 1) {
    const names = [...tables.keys()].slice(ALWAYS_SHOWN);
    rows.push(folded(names, rows.splice(ALWAYS_SHOWN)));
  }
  const counts = VARIANTS.filter((count) => count <= limits.max_beam).map(String);
  const choices = [{ value: "", text: "1" }, ...counts.map((text) => ({ value: text, text }))];
  const variants = Object.assign(choiceRow("variants", choices, chosen.variants), { id: "variants-row" });
  $("controls").replaceChildren(...rows, variants);
}

// Its summary names what is set, so that no control acts unseen.
function folded(names, rows) {
  const summary = element("summary");
  const details = element("details", {}, summary, ...rows);
  details.onchange = () => {
    const values = rows.map((row) => row.querySelector(":checked").value);
    const parts = names.map((name, n) => (values[n] ? element("b", {}, spaced(`${name}: ${values[n]}`)) : spaced(name)));
    summary.replaceChildren("More: ", ...parts.flatMap((part, n) => (n ? [", ", part] : [part])));
  };
  details.onchange();
  return details;
}

// `choices` have a value, a text and perhaps a meaning. The first is the default.
function choiceRow(name, choices, chosen) {
  const title = element("span", { id: `title-${name}` }, capitalised(spaced(name)));
  const set = choices.find((choice) => choice.value === chosen) ?? choices[0];
  const labels = choices.map(({ value, text, meaning = "" }) => {
    const radio = element("input", { type: "radio", name, value, checked: value === set.value });
    return element("label", { title: meaning }, radio, text);
  });
  const group = element("div", { className: "choices" }, ...labels);
  withAttributes(group, { role: "radiogroup", "aria-labelledby": title.id });
  return element("div", { className: "control" }, title, group);
}
