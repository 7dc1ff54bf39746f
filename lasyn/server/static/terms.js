// The words that the user keeps or bans: {kind: "keep" or "ban", word, line}.
// A ban holds for the whole text. A kept word lasts as long as its line.

import { $, element, withAttributes } from "./dom.js";

export function withTerm(terms, added) {
  const stays = ({ kind, word, line }) =>
    word !== added.word || (kind === "keep" && added.kind === "keep" && line !== added.line);
  return [...terms.filter(stays), added];
}

// The earlier of two terms that exclude each other. Only the server knows that a ban on "le" is
// also one on "L'".
export function overruled(terms, results) {
  const clash = results.find((each) => /is asked for, but .* is banned/.test(each.error ?? ""));
  const named = ({ word }) => [`'${word}'`, `"${word}"`].some((each) => clash.error.includes(each));
  return clash && terms.find(named);
}

export function showTerms(terms, undo) {
  const items = terms.map((term) => {
    const text = `${term.kind === "keep" ? "Keep" : "Ban"} “${term.word}”`;
    const className = `chip ${term.kind === "keep" ? "met" : "failed"}`;
    const button = element("button", { className, onclick: () => undo(term) }, `${text} ✕`);
    return element("li", {}, withAttributes(button, { "aria-label": `Undo: ${text}` }));
  });
  $("terms").replaceChildren(...items);
}

// Resolves to "keep", "ban" or "".
export function askAbout(button, word, tag) {
  const menu = $("menu");
  $("menu-word").textContent = word;
  $("menu-tag").textContent = [tag.name, tag.meaning].filter(Boolean).join(", ");
  menu.returnValue = "";
  menu.showModal();
  const { left, top, bottom } = button.getBoundingClientRect();
  const below = bottom + menu.offsetHeight + 12 < innerHeight;
  menu.style.left = `${Math.max(8, Math.min(left, innerWidth - menu.offsetWidth - 24))}px`;
  menu.style.top = `${below ? bottom + 6 : Math.max(8, top - menu.offsetHeight - 6)}px`;
  menu.onclick = (event) => {
    if (event.target === menu) menu.close(""); // a click beside the menu
  };
  return new Promise((resolve) => (menu.onclose = () => resolve(menu.returnValue)));
}
