// File content as a string: either text, or Base64 after a prefix. `tickwork.web.content` writes it.
import { strToU8 } from "fflate";
import { fromBase64 } from "./base64";

const BINARY_PREFIX = "\0base64,";

export function isBinary(content: string): boolean {
  if (!content.startsWith(BINARY_PREFIX)) return false;
  const base64 = content.slice(BINARY_PREFIX.length);
  return base64.length % 4 === 0 && /^[a-z\d+/]*={0,2}$/i.test(base64);
}

/** Returns the bytes that `content` represents. Text is encoded as UTF-8. */
export function decodeContent(content: string): Uint8Array<ArrayBuffer> {
  if (isBinary(content)) return fromBase64(content.slice(BINARY_PREFIX.length));
  return strToU8(content) as Uint8Array<ArrayBuffer>;
}
