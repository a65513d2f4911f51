/** The bundle takes this in place of `@haia-trace/kit/errors`, which also prints to a terminal. */
export class CommandError extends Error {}
