export { type PageOptions, pagePieces } from "./file.js";
export { livePage, type PageRequest, pageData, pageDataHeaders } from "./live.js";
