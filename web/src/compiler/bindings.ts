/** What wasm-bindgen makes of crate/wasm/src/lib.rs. */
export interface Bindings {
  default(options: { module_or_path: WebAssembly.Module }): Promise<unknown>;
  answer(job: string, input: unknown): ["done", unknown] | ["refused", string];
  serve(): void;
  culprit(): string | undefined;
}

/** For what a job threw: a panic, or a trap, as when memory or the stack runs out. */
export function describeCrash(error: unknown, bindings: Bindings) {
  let place = "";
  try {
    const name = bindings.culprit();
    if (name) place = ` in @${name}`;
  } catch {
    // The module is past answering.
  }
  return `internal error${place}: ${error instanceof Error ? error.message : error}`;
}
