// The POSIX shell command that prints what the page shows.

const quote = (text) => (/^[\w./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);
// Unlike echo, printf's %s leaves backslashes and a leading dash alone.
const printed = (lines) => `printf '%s\\n' ${lines.map(quote).join(" ")}`;

function flags(model, options) {
  return Object.entries(options).flatMap(([name, values]) =>
    [values].flat().map((value) => {
      const control = model.controls.find((each) => each.name === name && each.value === value);
      if (control) return control.flag;
      return `--${name.replaceAll("_", "-")}${/^[-=]/.test(value) ? "=" : " "}${quote(String(value))}`;
    }),
  );
}

export function command(model, { task, lines, originals, options, requests }) {
  // A flag holds for all of a command's lines, so lines with other flags get another command.
  const runs = [];
  lines.forEach((line, n) => {
    const own = flags(model, { ...options, ...requests[n] }).join(" ");
    if (!runs.length || (line.trim() && own !== runs.at(-1).own)) runs.push({ own, start: n });
    runs.at(-1).end = n + 1;
  });
  const revising = task === "revise";
  if (revising && runs.every(({ own }) => !own)) return ""; // lasyn revise needs a control
  const program = revising ? model.revise_command : model.command;
  const commands = runs.map(({ own, start, end }) => {
    if (revising && !own) return printed(lines.slice(start, end));
    const run = `${printed(lines.slice(start, end))} | ${program} ${own}`.trim();
    if (!originals) return run;
    return `${printed(originals.slice(start, end))} | { ${run} --source /dev/fd/3; } 3<&0`;
  });
  return commands.join(" &&\n");
}
