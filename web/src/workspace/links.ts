// Share links. The files are in the URL's fragment, which a browser sends to no server.
// Version 1 is `#v1=`, and then a JSON list of files, deflated and in URL-safe Base64.
import * as z from "valibot";
import { UserError } from "../runtime/lazy-worker";
import { fromBase64, toBase64 } from "./base64";
import type { NewFile } from "./file";
import { isValidName } from "./names";

const FILES = z.pipe(
  z.array(
    z.object({
      name: z.pipe(z.string(), z.check(isValidName)),
      text: z.string(),
      settings: z.optional(z.unknown()),
    }),
  ),
  z.minLength(1),
  z.maxLength(CATALOGUE.maxProjectFiles),
);

export async function createLink(files: NewFile[]): Promise<string> {
  const compressed = new Blob([JSON.stringify(files)]).stream().pipeThrough(new CompressionStream("deflate"));
  const code = toBase64(await new Response(compressed).arrayBuffer());
  const urlSafeCode = code.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
  return `${location.origin}${location.pathname}#v1=${urlSafeCode}`;
}

export const isLink = (fragment: string) => /^#v\d+=/.test(fragment);

export async function decodeLink(fragment: string): Promise<NewFile[]> {
  if (!fragment.startsWith("#v1=")) throw new UserError("this link needs a newer version of Tickwork");
  try {
    // Mail and chat programs may include a trailing full stop or bracket in the URL.
    const [code = ""] = fragment.slice("#v1=".length).split(/[^\w-]/);
    const compressed = new Blob([fromBase64(code.replaceAll("-", "+").replaceAll("_", "/"))]).stream();
    const json = compressed
      .pipeThrough(new DecompressionStream("deflate"))
      .pipeThrough(limitSize(CATALOGUE.maxFileBytes));
    const files = z.parse(FILES, await new Response(json).json());
    return files.map((file) => ({ ...file, text: file.text.replace(/\r\n?/g, "\n") }));
  } catch (error) {
    throw new UserError("this link is damaged; was its end cut off?", { cause: error });
  }
}

function limitSize(maxBytes: number): TransformStream<Uint8Array, Uint8Array> {
  let byteCount = 0;
  return new TransformStream({
    transform(chunk, stream) {
      byteCount += chunk.length;
      if (byteCount > maxBytes) throw new RangeError(`the link holds more than ${maxBytes} bytes`);
      stream.enqueue(chunk);
    },
  });
}
