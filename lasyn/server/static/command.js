// The shell command that gives what the page shows.

const quote = (text) => (/^[\w./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);

// `lines` are as the server read them, so they hold no character that a terminal would act on.
export function command(model, lines, options, requests) {
  // One line's own options can be flags. Those of several lines need JSON lines.
  const asRows = lines.length > 1 && requests.some((each) => Object.keys(each).length);
  const all = asRows ? { ...options, jsonl: true } : { ...options, ...requests[0] };
  const flags = Object.entries(all).flatMap(([name, values]) =>
    [values].flat().map((value) => {
      const control = model.controls.find((each) => each.name === name && each.value === value);
      if (control) return control.flag;
      const flag = `--${name.replaceAll("_", "-")}`;
      if (value === true) return flag;
      return flag + (/^[-=]/.test(value) ? "=" : " ") + quote(String(value));
    }),
  );
  const rows = asRows ? lines.map((text, n) => JSON.stringify({ text, ...requests[n] })) : lines;
  // Unlike echo, printf's %s leaves backslashes and a leading dash alone.
  return `printf '%s\\n' ${rows.map(quote).join(" ")} | ${[model.command, ...flags].join(" ")}`;
}
