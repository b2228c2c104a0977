export { renderPage } from "./page.ts";
export type { PageData } from "./page-data.ts";
export { readPageData } from "./read-file.ts";
export { readLog, withEarlierRecords } from "./read-log.ts";
export { type Inspector, type LiveSource, serveInspector } from "./serve.ts";
