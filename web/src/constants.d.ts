// Declares the constants that tools/build.mjs inlines, and the modules that it bundles as text.

declare const PYTHON_DIRECTORY: string;
declare const PYTHON_WORKER: string;
declare const GRAPHVIZ_WORKER: string;
declare const EMBED_STYLE: string;
declare const SITE_MANIFEST: {
  version: string;
  pageScript: string;
  mutablePaths: string[];
  digests: Record<string, string>;
};
declare const CATALOGUE: import("./runtime/protocol").Catalogue;
/** The plug-in machines, and their Python files in Base64. Each script imports this from plugins.js. */
declare const PLUGINS: { machines: import("./runtime/protocol").Machine[]; files: Record<string, string> };

declare module "*.css";
declare module "text:*" {
  const text: string;
  export default text;
}
