export { type Block, Blocks, type Tip } from "./blocks.js";
export { type Endpoint, parseEndpoints, rpcFromEnvironment, withoutUrls } from "./endpoints.js";
export { keepFault, malformed, noHistory, RpcFault, type RpcFaultCode } from "./fault.js";
export { type Log, type LogFilter, type LogPage, LogScanner, logsIn } from "./logs.js";
export { Rpc, type RpcOptions } from "./transport.js";
export { isWord, quantity, toQuantity } from "./values.js";
