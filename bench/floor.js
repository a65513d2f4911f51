// The baseline for anything that reads a run: stream the files, parse each line, and do nothing else.
import { closeSync, openSync, readSync } from "node:fs";
import { StringDecoder } from "node:string_decoder";

const block = Buffer.allocUnsafe(64 * 1024);
for (const path of process.argv.slice(2)) {
  const file = openSync(path, "r");
  const decoder = new StringDecoder();
  let rest = "";
  for (let read = readSync(file, block); read > 0; read = readSync(file, block)) {
    const lines = decoder.write(block.subarray(0, read)).split("\n");
    lines[0] = rest + lines[0];
    rest = lines.pop();
    for (const line of lines) if (line !== "") JSON.parse(line);
  }
  closeSync(file);
}
