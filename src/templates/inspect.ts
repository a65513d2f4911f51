export { inspectTemplate } from "@haia-trace/kit/packs";
