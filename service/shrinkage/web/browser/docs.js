// The service is wherever this page is, so "Try it out" works behind any proxy and path prefix.
const root = new URL(".", location.href).href;

fetch(`${root}openapi.json`)
  .then((response) => response.json())
  .then((spec) =>
    SwaggerUIBundle({
      spec: { ...spec, servers: [{ url: root.slice(0, -1) }] },
      dom_id: "#browser",
      deepLinking: true,
      validatorUrl: null,
      // Colouring an answer of hundreds of units freezes the page.
      syntaxHighlight: false,
    }),
  );
