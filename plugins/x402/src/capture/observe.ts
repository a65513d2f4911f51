import { type Loose, loose } from "../wire/values.js";
import type { Destination } from "./destination.js";

/** What to do once a call has ended. */
export interface Outcome {
  resolved?(value: unknown): void;
  rejected?(error: unknown): void;
}

export type CallObserver = (...args: unknown[]) => Outcome | undefined;
export type HookObservers = Record<string, (context: Loose) => void>;

type Callable = (this: unknown, ...args: unknown[]) => unknown;

/** A function that does what `original` does, and tells the observer. */
export function observed(original: Callable, name: string, destination: Destination, observer: CallObserver): Callable {
  return function (this: unknown, ...args: unknown[]): unknown {
    const outcome = destination.guard(name, () => observer(...args));
    if (!outcome) return original.apply(this, args);
    const resolved = (value: unknown): unknown => {
      destination.guard(name, () => outcome.resolved?.(value));
      return value;
    };
    const rejected = (error: unknown): never => {
      destination.guard(name, () => outcome.rejected?.(error));
      throw error;
    };
    let result: unknown;
    try {
      result = original.apply(this, args);
    } catch (error) {
      rejected(error);
    }
    return hasMethod(result, "then") ? (result as Promise<unknown>).then(resolved, rejected) : resolved(result);
  };
}

export function hasMethod(instance: unknown, name: string): boolean {
  return typeof (instance as Loose | undefined)?.[name] === "function";
}

/** Attaches observers to one instance, and lists what it could and could not reach. */
export class Attachment {
  readonly attached: string[] = [];
  readonly missing: string[] = [];
  readonly #instance: Loose;
  readonly #destination: Destination;

  constructor(instance: Loose, destination: Destination) {
    this.#instance = instance;
    this.#destination = destination;
  }

  /**
   * Watches a method's calls, and says whether it could. A method is better than hooks: an earlier hook can end the
   * chain before ours runs, and a later one can change the outcome after it.
   */
  method(name: string, observer: CallObserver): boolean {
    if (!hasMethod(this.#instance, name)) return false;
    const value = observed(this.#instance[name] as Callable, name, this.#destination, observer);
    const isWatched = Reflect.defineProperty(this.#instance, name, { value, writable: true, configurable: true });
    if (isWatched) this.attached.push(name);
    return isWatched;
  }

  hooks(observers: HookObservers): void {
    for (const [name, observe] of Object.entries(observers)) {
      // A hook that returns anything may be taken for an abort or a recovery.
      const hook = (context: unknown): void => void this.#destination.guard(name, () => observe(loose(context)));
      const register = (): boolean => {
        (this.#instance[name] as Callable)(async (context: unknown) => hook(context));
        return true;
      };
      const isAttached = hasMethod(this.#instance, name) && this.#destination.guard(name, register);
      (isAttached ? this.attached : this.missing).push(name);
    }
  }
}
