// Fetches a file into memory, with progress. In Node a `file:` URL is read from the disk.

/** Settings for a download. */
export interface DownloadOptions {
  /** Called as bytes arrive. `total` is `undefined` where the server does not say. */
  onProgress?: (loaded: number, total: number | undefined) => void;
  /** Aborts the download. */
  signal?: AbortSignal;
}

interface NodeFiles {
  readFile(url: URL, options: { signal: AbortSignal | undefined }): Promise<Uint8Array>;
}

/** Node's file module, reached without an import that a bundler would try to follow. */
function nodeFiles(): NodeFiles | undefined {
  const { process } = globalThis as {
    process?: { getBuiltinModule?: (name: string) => NodeFiles };
  };
  return process?.getBuiltinModule?.("node:fs/promises");
}

async function receive(
  url: string | URL,
  { onProgress, signal }: DownloadOptions,
): Promise<Uint8Array> {
  const files = String(url).startsWith("file:") ? nodeFiles() : undefined;
  if (files) {
    const bytes = await files.readFile(new URL(url), { signal });
    onProgress?.(bytes.length, bytes.length);
    return bytes;
  }
  const response = await fetch(url, { signal: signal ?? null });
  if (!response.ok || !response.body)
    throw new Error(`the server answered ${String(response.status)}`);
  // The length of a compressed response is not that of what it holds.
  const length = response.headers.has("Content-Encoding")
    ? null
    : response.headers.get("Content-Length");
  const total = length === null ? undefined : Number(length);
  let loaded = 0;
  const counter = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, output) {
      loaded += chunk.length;
      onProgress?.(loaded, total !== undefined && loaded <= total ? total : undefined);
      output.enqueue(chunk);
    },
  });
  return new Uint8Array(await new Response(response.body.pipeThrough(counter)).arrayBuffer());
}

/** The bytes at `url`. An abort rejects with the signal's reason, as `fetch` does. */
export async function download(
  op: string,
  url: string | URL,
  options: DownloadOptions = {},
): Promise<Uint8Array> {
  try {
    return await receive(url, options);
  } catch (cause) {
    options.signal?.throwIfAborted();
    const reason = cause instanceof Error ? cause.message : String(cause);
    throw new Error(`${op}: cannot download ${String(url)}: ${reason}`, { cause });
  }
}
