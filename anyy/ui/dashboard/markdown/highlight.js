// The page's end of the highlighting worker, which starts when code is first seen.

const ADDRESS = new URL("highlight-worker.js", import.meta.url).href;
const policy = globalThis.trustedTypes?.createPolicy("highlighter", {
  createScriptURL: () => ADDRESS,
});

let worker;

export function highlight(code, language) {
  worker ??= new Worker(policy?.createScriptURL(ADDRESS) ?? ADDRESS, { type: "module" });
  const { port1, port2 } = new MessageChannel();
  worker.postMessage({ code, language }, [port2]);
  return new Promise((resolve) => {
    port1.onmessage = ({ data }) => {
      port1.close();
      resolve(data);
    };
  });
}
