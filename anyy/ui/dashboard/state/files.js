// Attachments. One that the gateway holds has a `hash`; one that only this browser holds, an `id`.

import { RpcError, call, whenOpen } from "./gateway.js";

const MAX_BYTES = 20 * 2 ** 20;
// Only these are shown. SVG and HTML can run scripts, so they are never given their own type.
const PICTURES = new Set(["image/png", "image/jpeg", "image/gif", "image/webp"]);

const inMemory = new Map();
const addresses = new Map();

export function isPicture(file) {
  return PICTURES.has(file.media_type);
}

/** Keeps a copy that outlasts a reload. */
export function keep(file) {
  if (file.size > MAX_BYTES) {
    throw new RpcError(`${file.name} is larger than 20 MB. Attach a smaller file.`, "too_large");
  }
  const id = crypto.randomUUID();
  inMemory.set(id, file);
  openCache()
    .then((cache) => cache.put(`/${id}`, new Response(file)))
    .catch(console.warn);
  return { id, name: file.name, media_type: file.type, size: file.size };
}

export function discard(files) {
  for (const { id } of files.filter((file) => file.id)) {
    inMemory.delete(id);
    addresses.get(id)?.then(URL.revokeObjectURL);
    addresses.delete(id);
    openCache()
      .then((cache) => cache.delete(`/${id}`))
      .catch(console.warn);
  }
}

/** As the gateway takes them. */
export function uploads(files) {
  return Promise.all(files.map((file) => (file.hash ? file : upload(file))));
}

/** An address that shows a picture, and that downloads anything else. */
export function addressOf(file) {
  const key = file.hash ?? file.id;
  if (!addresses.has(key)) {
    const type = isPicture(file) ? file.media_type : "application/octet-stream";
    const address = contentOf(file).then((part) => URL.createObjectURL(new Blob([part], { type })));
    addresses.set(key, address);
    address.catch(() => addresses.delete(key));
  }
  return addresses.get(key);
}

async function upload(file) {
  try {
    const data = new Uint8Array(await (await contentOf(file)).arrayBuffer()).toBase64();
    return { name: file.name, media_type: file.media_type, data };
  } catch {
    throw new RpcError(`Cannot read ${file.name}. Remove it, and attach a file again.`, "invalid");
  }
}

async function contentOf({ id, hash }) {
  if (!hash) return inMemory.get(id) ?? (await (await openCache()).match(`/${id}`)).blob();
  await whenOpen();
  return Uint8Array.fromBase64((await call("object.get", { hash })).data);
}

async function openCache() {
  return caches.open("attachments");
}
