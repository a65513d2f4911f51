export { parseDuration } from "./duration.js";
export { filterFlags } from "./flags.js";
export { assertKnown } from "./known.js";
export {
  FILTER_NAMES,
  type FilterValues,
  GROUPINGS,
  type ParsedFilter,
  parseFilter,
  parseGrouping,
} from "./parse.js";
export { conditionTexts, minuteText, periodText } from "./wording.js";
