// build.js wraps what wasm-bindgen wrote in a function, so that a module that has crashed can be started afresh.
declare module "bindings:*" {
  export default function bindings(): import("../../web/src/compiler/bindings").Bindings;
}
