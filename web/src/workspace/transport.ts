// The requests to `tickwork serve`. `tickwork.web.server` handles them.
import { hasKnownExtension } from "./names";

const REQUEST_TIMEOUT_MS = 5000;

/** A file's content on disk. Equal contents have equal versions. */
export interface DiskFile {
  text: string;
  version: string;
}

export interface DirectoryListing {
  name: string;
  /** For each file, a string that changes whenever the file does. */
  stamps: Record<string, string>;
}

export interface WriteOptions {
  /** The version that the write replaces. Without one, the file must be new. */
  version?: string;
  convertsToUtf8: boolean;
}

/** Each method rejects with a `RequestError`. */
export interface DiskTransport {
  listFiles(): Promise<DirectoryListing>;
  readFile(name: string): Promise<DiskFile>;
  /** Returns the new version. */
  writeFile(name: string, text: string, options: WriteOptions): Promise<string>;
}

/**
 * A `connection` failure affects all files, and the write may or may not have happened. The others affect
 * one file.
 */
export type ErrorKind = "connection" | "missing" | "changed" | "encoding" | "refused";

export class RequestError extends Error {
  constructor(
    readonly kind: ErrorKind,
    message: string,
  ) {
    super(message);
  }
}

const ERROR_KINDS: Record<number, ErrorKind> = {
  400: "refused",
  404: "missing",
  412: "changed",
  422: "encoding",
};

export class HttpTransport implements DiskTransport {
  /** `getKey` is called for each request, because a restarted server has a new key. */
  constructor(
    private readonly directoryId: string,
    private readonly getKey: () => string,
  ) {}

  listFiles(): Promise<DirectoryListing> {
    return this.sendRequest("");
  }

  readFile(name: string): Promise<DiskFile> {
    return this.sendRequest(name);
  }

  async writeFile(name: string, text: string, { version, convertsToUtf8 }: WriteOptions): Promise<string> {
    const headers: Record<string, string> = {};
    if (version) headers["If-Match"] = version;
    if (convertsToUtf8) headers["Tickwork-Convert"] = "utf-8";
    // Only a program creates a file with an unknown extension.
    if (!hasKnownExtension(name)) headers["Tickwork-Program-Output"] = "true";
    return (await this.sendRequest<DiskFile>(name, { method: "PUT", body: text, headers })).version;
  }

  private async sendRequest<T>(name: string, options: RequestInit = {}): Promise<T> {
    const headers = {
      ...options.headers,
      "Tickwork-Directory": this.directoryId,
      "Tickwork-Key": this.getKey(),
    };
    const signal = AbortSignal.timeout(REQUEST_TIMEOUT_MS);
    try {
      const response = await fetch(`files/${encodeURIComponent(name)}`, { ...options, headers, signal });
      const body = await response.json();
      if (response.ok) return body;
      throw new RequestError(ERROR_KINDS[response.status] ?? "connection", body.problem);
    } catch (error) {
      if (error instanceof RequestError) throw error;
      throw new RequestError("connection", "`tickwork serve` does not respond");
    }
  }
}
