// Usage: node agent.mjs RUN NAME PAYMENTS. Records payments that each fail, and prints the id of each event accepted.
import { setImmediate } from "node:timers/promises";
import { createRecorder } from "haia-trace";
import { createFileEventWriter } from "haia-trace/file";

const [path, name, payments] = process.argv.slice(2);
const { record } = createRecorder({ adapter: "agent", writer: createFileEventWriter(path) });
for (let payment = 0; payment < Number(payments); payment++) {
  for (const step of ["creating", "submitted", "failed"]) {
    const context_id = `${name}-${payment}`;
    const event = { event_id: `${context_id}-${step}`, event_type: `x402.payment.${step}`, role: "client", context_id };
    if (record({ ...event, payload: { error: "é".repeat(payment % 300) } })) console.log(event.event_id);
  }
  await setImmediate();
}
