/** Why a question got no answer that can be believed. The message is shown, so it holds no URL and no key. */
export class NotChecked extends Error {
  override readonly name: string = "NotChecked";
}
