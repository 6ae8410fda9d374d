// The script that Hermes loads. It must register the tab at once, so the page follows as a module.

(() => {
  const { React } = window.__HERMES_PLUGIN_SDK__;
  const script = /** @type {HTMLScriptElement} */ (document.currentScript);
  const Page = React.lazy(() => import(new URL("page.js", script.src).href));

  window.__HERMES_PLUGINS__.register("hermesctl", () =>
    React.createElement(React.Suspense, null, React.createElement(Page)),
  );
})();
