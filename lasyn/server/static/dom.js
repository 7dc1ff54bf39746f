// Small helpers. Text only ever enters the page as text nodes, never as markup.

export const $ = (id) => document.getElementById(id);

export function element(name, properties = {}, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children);
  return made;
}

export function withAttributes(made, attributes) {
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return made;
}

export const notice = (text, kind = "") => element("p", { className: `notice ${kind}` }, text);
export const spaced = (name) => name.replaceAll("_", " ");
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const number = (value) => value.toLocaleString("en");

export async function copy(button, text) {
  button.dataset.label ??= button.textContent;
  button.style.minWidth = `${button.offsetWidth}px`;
  let done = true;
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    // Another machine's page has no clipboard API over plain HTTP.
    const field = element("textarea", { value: text, className: "unseen" });
    button.after(field);
    field.select();
    done = document.execCommand("copy");
    field.remove();
    button.focus();
  }
  button.textContent = $("spoken").textContent = done ? "Copied" : "Could not copy";
  setTimeout(() => (button.textContent = button.dataset.label), 1200);
}
