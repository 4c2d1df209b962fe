// embed.js. It is a classic script, because a module from another origin needs CORS headers.
import { definePlayground } from "./element";

const script = document.currentScript as HTMLScriptElement;
definePlayground(new URL(".", script.src), script.nonce);
