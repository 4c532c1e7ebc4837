// A static server on localhost, which sends no special headers.

import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { createServer } from "node:http";
import { extname, join } from "node:path";

const TYPES = {
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript",
  ".css": "text/css",
  ".json": "application/json",
  ".svg": "image/svg+xml",
  ".png": "image/png",
  ".wasm": "application/wasm",
};

/**
 * Serves the folder `root`. `routes` maps a path to another file, or to a handler of
 * `(request, response)`. Resolves to `{ url, close }`.
 */
export async function serve(root, routes = {}) {
  const server = createServer(async (request, response) => {
    // Parsing has resolved every `..`, and nothing is decoded after it.
    const { pathname } = new URL(request.url, "http://localhost");
    const route = routes[pathname];
    if (typeof route === "function") return route(request, response);
    const file = route ?? join(root, pathname.replace(/\/$/, "/index.html"));
    const found = await stat(file).catch(() => undefined);
    if (!found?.isFile()) return response.writeHead(404).end();
    const type = TYPES[extname(file)] ?? "application/octet-stream";
    response.writeHead(200, { "Content-Type": type, "Content-Length": found.size });
    createReadStream(file).pipe(response);
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
}
