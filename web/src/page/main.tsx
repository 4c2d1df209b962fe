import { render } from "preact";
import { LocalCompiler } from "../compiler/local";
import { Session } from "../session";
import { Address } from "./address";
import { App } from "./app";

const session = new Session(new LocalCompiler());
render(<App session={session} address={new Address(session)} />, document.body);

// Browsers offer service workers on HTTPS and localhost only. Elsewhere the page works, but not offline.
navigator.serviceWorker?.register("offline.js").catch(() => {});
