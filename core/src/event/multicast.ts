import { createReporter, type EventWriter, offerEvent } from "./sink.js";

/** Several sinks behind one writer. Each is offered every event; `write` is true only if all accept it. */
export function createMulticastEventWriter(...writers: EventWriter[]): Required<EventWriter> {
  const report = createReporter();
  return {
    write(event) {
      let accepted = true;
      for (const writer of writers) accepted = offerEvent(writer, event, report) && accepted;
      return accepted;
    },
    async flush() {
      await Promise.all(writers.map(async (writer) => writer.flush?.()).map((flushed) => flushed.catch(report)));
    },
    close() {
      for (const writer of writers) {
        try {
          writer.close();
        } catch (error) {
          report(error);
        }
      }
    },
  };
}
