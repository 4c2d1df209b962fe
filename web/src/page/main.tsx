import "../controls/base.css";
import { computed, effect } from "@preact/signals";
import { render } from "preact";
import { LocalCompiler } from "../compiler/local";
import { DraftStore } from "../drafts/store";
import { Session } from "../session/session";
import { fetchViews } from "../tabs/on-demand";
import { Address } from "./address";
import { App } from "./app";

const session = new Session(new LocalCompiler());
const explorer = document.querySelector<HTMLMetaElement>('meta[name="compiler-explorer"]')?.content;
session.compilerExplorer = explorer ? URL.parse(explorer.replace(/\/?$/, "/")) : null;
const drafts = new DraftStore(session.base.pathname);
render(<App session={session} drafts={drafts} address={new Address(session, drafts)} />, document.body);

// The other tabs come with the user's first move, so that they open at once, and later need no server.
for (const type of ["pointerdown", "keydown"]) addEventListener(type, fetchViews, { capture: true, once: true });

// It stores every file, which must not delay the first assembly. Browsers offer service workers on HTTPS and localhost
// only. Elsewhere the page works, but not offline.
const hasAnswered = computed(() => session.compilation.latest.value !== null);
effect(() => void (hasAnswered.value && storeForOffline()));

async function storeForOffline() {
  try {
    await navigator.serviceWorker.register("offline.js");
  } catch {
    // There are none here, or storage is turned off.
  }
}
