// What sitekb asks of a page in the browser. Whatever comes back is untrusted.
(() => {
  const shadowRoots = (root) =>
    [...root.querySelectorAll("*")]
      .filter((host) => host.shadowRoot)
      .flatMap((host) => [host.shadowRoot, ...shadowRoots(host.shadowRoot)]);
  const everywhere = (selector) =>
    [document, ...shadowRoots(document)].flatMap((root) => [...root.querySelectorAll(selector)]);

  // An address without the place on its page: `#intro`, `#/guide#intro`, Docsify's `#/guide?id=intro`.
  const pageOf = (address) => {
    const [page, fragment = ""] = address.split("#");
    const route = window.$docsify ? fragment.replace(/\?id=[^&]*$/, "") : fragment;
    // Swagger UI writes its anchors like routes.
    const isRoute = /^[/!]+[^/!]/.test(route) && !document.querySelector(".swagger-ui");
    return isRoute ? `${page}#${route}` : page;
  };

  const element = (tag, ...children) => {
    const made = document.createElement(tag);
    made.append(...children);
    return made;
  };

  // Swagger UI has each operation's name in a button, and the API's description outside its <main>.
  const restateSwagger = (ui) => {
    for (const summary of ui.querySelectorAll(".opblock-summary")) {
      const part = (name) => summary.querySelector(`.opblock-summary-${name}`)?.textContent ?? "";
      const path = summary.querySelector("[data-path]")?.dataset.path ?? "";
      const heading = element("h3", `${part("method")} ${path}`);
      summary.replaceWith(heading, element("p", part("description")));
    }
    for (const tag of ui.querySelectorAll(".opblock-tag[data-tag]")) {
      const about = tag.querySelector("small")?.textContent ?? "";
      tag.replaceWith(element("h2", tag.dataset.tag), element("p", about));
    }
    ui.querySelectorAll(".info .title > span, .info hgroup > a").forEach((badge) => badge.remove());
    ui.querySelector("main")?.prepend(...ui.querySelectorAll(".information-container"));
  };

  return {
    address: () => pageOf(location.href),

    // Its length and a hash. Digits are left out, so that a clock does not keep a page from settling.
    text() {
      const parts = [document.body?.innerText, ...shadowRoots(document).map((r) => r.textContent)];
      const text = parts.join("").replace(/[\d\s]/g, "");
      let hash = 0;
      for (let at = 0; at < text.length; at++) hash = (hash * 31 + text.charCodeAt(at)) | 0;
      return [text.length, hash];
    },

    // Swagger UI builds an operation's description and parameters only once it is opened.
    unfold() {
      const folded = everywhere(".swagger-ui .opblock-summary-control[aria-expanded=false]");
      folded.forEach((button) => button.click());
      return folded.length;
    },

    read(maxChars) {
      const here = pageOf(location.href);
      const routes = new Set();
      everywhere(".swagger-ui").forEach(restateSwagger);
      for (const link of everywhere("a[href*='#']")) {
        if (typeof link.href !== "string") continue; // in an SVG
        const page = pageOf(link.href);
        if (page === here) continue;
        link.href = link.href; // written out, it no longer looks like a place on this page
        if (page.includes("#") && !link.relList.contains("nofollow")) routes.add(page);
      }
      everywhere("noscript").forEach((notice) => notice.remove());
      const root = document.documentElement;
      const tag = root.cloneNode().outerHTML.replace(/<\/html>$/, "");
      const html = `<!doctype html>${tag}${root.getHTML({ shadowRoots: shadowRoots(document) })}`;
      return [`${html}</html>`.slice(0, maxChars).toWellFormed(), [...routes]];
    },
  };
})()
