import { optionsIn } from "../wire/terms.js";
import type { Loose } from "../wire/values.js";
import { Recent } from "./recent.js";

const MOST_PLACES_REMEMBERED = 1024;
const MOST_OPTIONS_REMEMBERED = 32;

/** What was lately offered at each URL. A v1 payment does not name its asset, and the offer before it does. */
export class Offers {
  readonly #byPlace = new Recent<Loose>(MOST_PLACES_REMEMBERED);

  at(place: string): Loose | undefined {
    return this.#byPlace.get(place);
  }

  note(place: string, offer: Loose | undefined): void {
    if (optionsIn(offer).length === 0) return;
    // Requests for one URL can overlap, so a payment may answer an earlier offer than this one.
    const options = [...optionsIn(offer), ...optionsIn(this.#byPlace.get(place))];
    const distinct = new Map(options.map((option) => [JSON.stringify(option), option]));
    this.#byPlace.set(place, { ...offer, accepts: [...distinct.values()].slice(0, MOST_OPTIONS_REMEMBERED) });
  }
}
