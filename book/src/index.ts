export { type BookSettings, OpenBook } from "./book.js";
export type * from "./contract.js";
export { BookError, type BookErrorCode } from "./errors.js";
export type { TemplateFile } from "./judge/rules.js";
export type { Database, Sql, SqlParameter, SqlValue } from "./sql/database.js";
export type { Offer, RuleSource } from "./store/rule-book.js";
