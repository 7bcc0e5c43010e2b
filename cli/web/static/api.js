// Asking the server.

import { t } from "./words.js";

/** The server's refusal, with a status of 0 if it did not answer. `phrase` has the cause in both languages. */
export class Refusal extends Error {
  constructor(status, phrase) {
    super(phrase.en);
    this.status = status;
    this.phrase = phrase;
  }
}

export const STALE = 409;
export const BUSY = 503;

async function ask(path, options) {
  let response;
  let content;
  try {
    response = await fetch(`api/${path}`, options);
    content = await response.json();
  } catch (error) {
    if (options.signal?.aborted) throw error;
    const words = t(response ? "serverFailed" : "serverGone");
    throw new Refusal(response?.status ?? 0, { en: words, zh: words });
  }
  if (!response.ok) throw new Refusal(response.status, content.error);
  return content;
}

export function get(path, signal) {
  return ask(path, { signal });
}

export function post(path, content, signal) {
  const headers = { "Content-Type": "application/json" };
  return ask(path, { method: "POST", headers, body: JSON.stringify(content), signal });
}

export function upload(file, signal) {
  return ask(`files?name=${encodeURIComponent(file.name.slice(0, 200))}`, { method: "POST", body: file, signal });
}
