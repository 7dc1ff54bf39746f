// Calling the server.

// A failed line comes with the other lines, and is shown among them.
const hasResult = (body) => body.translations || body.translatedFileUrl;

// While the queue is full, this calls `onBusy` and tries again.
export async function call(route, { body, signal, onBusy } = {}) {
  const settings = { signal, method: body ? "POST" : "GET", body };
  if (body && !(body instanceof FormData)) {
    Object.assign(settings, { body: JSON.stringify(body), headers: { "Content-Type": "application/json" } });
  }
  for (;;) {
    let response, answer;
    try {
      response = await fetch(route, settings);
      answer = await response.json();
    } catch {
      throw new Error("no answer from the server");
    }
    if (response.ok || hasResult(answer)) return answer;
    if (response.status !== 503) throw new Error(answer.error);
    onBusy?.();
    const seconds = Number(response.headers.get("Retry-After")) || 1;
    await new Promise((resolve) => setTimeout(resolve, 1000 * seconds));
  }
}
