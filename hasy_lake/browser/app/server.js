// Asking the server. The questions are the classes of questions.py.

import { get } from "app/address.js";
import { state } from "app/state.js";

/** Resolve to a question's answer, or fail with an error whose message says the cause and what to do. */
export async function ask(question, fields) {
  const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(fields) };
  const response = await fetch(`/api/${question}?token=${encodeURIComponent(get("token"))}`, request).catch(() => null);
  if (!response || response.status === 403) throw new Error("The server has stopped. Start `hasy-lake browse` again.");
  if (response.ok) return response.json();
  const { cause, fix, file } = await response.json().catch(() => ({ cause: "the server failed", fix: "Its terminal shows why." }));
  throw new Error(file ? `\`${file}\`: ${cause}. ${fix}` : `${cause[0].toUpperCase()}${cause.slice(1)}. ${fix}`);
}

/** Ask about the build that the page shows. */
export const askAbout = (question, fields = {}, { name, build } = state.dataset) => ask(question, { dataset: name, build, ...fields });

/** Turn an array's bytes in base64 into a typed array of this `Kind`. */
export function unpacked(text, Kind) {
  const characters = atob(text);
  const bytes = new Uint8Array(characters.length);
  for (let place = 0; place < bytes.length; place++) bytes[place] = characters.charCodeAt(place);
  return new Kind(bytes.buffer);
}
