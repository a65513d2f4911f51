#!/usr/bin/env node
import { main } from "../dist/main.js";

await main(["mcp", "serve", ...process.argv.slice(2)]);
