/** Where `circle listen` binds, and `circle trigger` sends, unless told otherwise. */
export const DEFAULT_HOST = "127.0.0.1";
export const DEFAULT_PORT = 4242;
