export type * from "./contract.js";
export type { Database, Sql, SqlParameter, SqlValue } from "./sql/database.js";
