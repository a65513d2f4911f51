import type { Address } from "../model/address.js";
import type { Detail, Overview, PaymentList } from "../model/contract.js";
import type { DownloadName } from "../model/downloads.js";

/** What the page asks, of its own file or of a server. */
export interface Answers {
  overview(address: Address): Promise<Overview>;
  list(address: Address): Promise<PaymentList>;
  detail(address: Address): Promise<Detail>;
  download(name: DownloadName, address: Address): Promise<Blob>;
}
