// A service worker. Once cyborg has ended, a reload shows what the tab has kept of the last page.
const PAGE = `<!doctype html><meta charset="utf-8"><title>cyborg</title><script>
document.write(sessionStorage.end ?? "cyborg does not answer. Look at its terminal.")</script>`;

self.addEventListener("install", () => self.skipWaiting());
self.addEventListener("fetch", (event) => {
  const kept = () => new Response(PAGE, { headers: { "Content-Type": "text/html" } });
  if (event.request.mode === "navigate") event.respondWith(fetch(event.request).catch(kept));
});
